"""crawlberg at its fastest: by plain HTTP, with no pause between requests, and nothing but Markdown."""

import asyncio
import json
import sys

from crawlberg import BrowserConfig, ContentConfig, CrawlConfig, HostMatcher, SsrfPolicy, crawl, create_engine


async def main(root):
    config = CrawlConfig(
        max_concurrent=16,
        rate_limit_ms=0,
        respect_robots_txt=True,
        stay_on_domain=True,
        browser=BrowserConfig(mode="never"),
        content=ContentConfig(include_document_structure=False),
        ssrf=SsrfPolicy(allowlist=[HostMatcher.cidr("127.0.0.1/32")]),
    )
    # Quicker than `crawl_stream`, whose events give their pages only as JSON, but it holds the whole site.
    for page in (await crawl(create_engine(config), root)).pages:
        if page.markdown:
            print(json.dumps({"url": page.url, "text": page.markdown.content}))


asyncio.run(main(sys.argv[1]))
