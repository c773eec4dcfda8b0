"""Crawl4AI at its fastest: by plain HTTP, with no browser."""

import asyncio
import json
import os
import sys
import tempfile

home = tempfile.TemporaryDirectory()
os.environ["CRAWL4_AI_BASE_DIRECTORY"] = home.name


async def main(root):
    from crawl4ai import (
        AsyncWebCrawler,
        BFSDeepCrawlStrategy,
        CacheMode,
        CrawlerRunConfig,
        FilterChain,
        URLPatternFilter,
    )
    from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

    only_here = FilterChain([URLPatternFilter([f"{root}*"])])
    strategy = BFSDeepCrawlStrategy(max_depth=1000, include_external=False, filter_chain=only_here)
    config = CrawlerRunConfig(
        deep_crawl_strategy=strategy,
        cache_mode=CacheMode.BYPASS,
        stream=True,
        verbose=False,
        mean_delay=0,
        max_range=0,
    )
    output, sys.stdout = sys.stdout, sys.stderr  # it logs to standard output
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy()) as crawler:
        async for page in await crawler.arun(root, config=config):
            if page.success:
                print(json.dumps({"url": page.url, "text": str(page.markdown)}), file=output)


asyncio.run(main(sys.argv[1]))
