import json
import sys

import scrapy
import trafilatura
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

ROOT = sys.argv[1]


class Manual(scrapy.Spider):
    name = "manual"
    start_urls = (ROOT,)
    links = LinkExtractor()

    def parse(self, response):
        if isinstance(response, HtmlResponse):
            text = trafilatura.extract(response.text, url=response.url, output_format="markdown")
            print(json.dumps({"url": response.url, "text": text}))
            yield from response.follow_all(
                link for link in self.links.extract_links(response) if link.url.startswith(ROOT)
            )


process = CrawlerProcess(
    {
        "LOG_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "COOKIES_ENABLED": False,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    }
)
process.crawl(Manual)
process.start()
