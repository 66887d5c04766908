"""An explanation as people see it: its `content`, and that content as `html`."""
