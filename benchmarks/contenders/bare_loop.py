"""The practical limit: fetch, parse, links and Markdown, with no robots, ledger or choice of content."""

import asyncio
import contextlib
import json
import sys

import aiohttp
import turbohtml
from ada_url import join_url


async def main(root):
    seen, queue = {root}, asyncio.Queue()
    queue.put_nowait(root)

    async def visit(session, url):
        async with session.get(url) as response:
            if response.status != 200 or response.content_type != "text/html":
                return
            tree = turbohtml.parse(await response.read(), encoding=response.charset)
        for href in {str(href).partition("#")[0] for href in tree.xpath("//a/@href")}:
            with contextlib.suppress(ValueError):
                if (link := join_url(url, href)).startswith(root) and link not in seen:
                    seen.add(link)
                    queue.put_nowait(link)
        print(json.dumps({"url": url, "text": tree.to_markdown()}))

    async def work(session):
        while True:
            url = await queue.get()
            try:
                await visit(session, url)
            finally:
                queue.task_done()

    async with aiohttp.ClientSession() as session:
        workers = [asyncio.create_task(work(session)) for _ in range(16)]
        await queue.join()
        for worker in workers:
            worker.cancel()


asyncio.run(main(sys.argv[1]))
