"""The network: requests, each host's pace, robots.txt, the address guard and the browser."""
