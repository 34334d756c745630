"""``python -m gamelearn``."""

from gamelearn.cli import main

if __name__ == "__main__":
    main()
