"""`hamwise setup`: from an address to a mailbox that a service keeps sorted."""
