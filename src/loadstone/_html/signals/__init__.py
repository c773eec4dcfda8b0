"""What a page's markup tells a crawl about it."""
