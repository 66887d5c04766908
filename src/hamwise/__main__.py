from hamwise.cli.main import run

run()
