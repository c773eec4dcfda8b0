"""The one loop: source -> frontier -> content -> documents."""
