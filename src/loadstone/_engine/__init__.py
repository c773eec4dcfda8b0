"""The one loop: source -> frontier -> read -> verdict -> documents."""
