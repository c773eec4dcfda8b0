"""Sites on loopback for the benchmarks. Prints its ports, then serves until its standard input closes."""

import argparse
import asyncio
import hashlib
import mimetypes
import random
import sys
from pathlib import Path

from aiohttp import web

LINKS_A_PAGE = 20
WORDS = ["".join(random.Random(number).choices("etaoinshrdlcu", k=3 + number % 6)) for number in range(3000)]


def generated_page(number, pages):
    """About 2 kB of text in a menu and a footer. Page n links to pages 20n + 1 to 20n + 20."""
    pick = random.Random(number)
    children = range(number * LINKS_A_PAGE + 1, min(pages, (number + 1) * LINKS_A_PAGE + 1))
    menu = "".join(
        f'<a href="{link}.html">Page {link}</a> ' for link in [*range(1, min(pages, 6)), *children]
    )
    body = "".join(f"<p>{' '.join(pick.choices(WORDS, k=60))}.</p>" for _ in range(5))
    return (
        f"<!doctype html><title>Page {number}</title><nav>{menu}</nav>"
        f"<main><h1>Page {number}</h1>{body}</main><footer>A generated site</footer>"
    )


def generated_note(number, _):
    pick = random.Random(number)
    return f"# Note {number}\n" + "".join(f"\n{' '.join(pick.choices(WORDS, k=60))}.\n" for _ in range(5))


def generated_files(folder, count, ending):
    text_of = {".html": generated_page, ".md": generated_note}[ending]
    for number in range(count):
        (path := Path(folder, str(number // 500), f"{number}{ending}")).parent.mkdir(exist_ok=True)
        path.write_text(text_of(number, count))


def generated_site(pages, latency):
    async def answer(request):
        await asyncio.sleep(latency)
        name = request.path.strip("/").removesuffix(".html") or "0"
        if not name.isdigit() or int(name) >= pages:
            return web.Response(status=404)
        return web.Response(text=generated_page(int(name), pages), content_type="text/html")

    return answer


def folder_site(folder):
    """From memory and with ETags, so that the server takes little of the machine."""
    files = {
        f"/{path.relative_to(folder)}": path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
    tags = {name: f'"{hashlib.sha1(data).hexdigest()}"' for name, data in files.items()}

    async def answer(request):
        name = request.path + "index.html" * request.path.endswith("/")
        if name not in files:
            return web.Response(status=404)
        if request.headers.get("If-None-Match") == tags[name]:
            return web.Response(status=304)
        kind = mimetypes.guess_type(name)[0] or "text/plain"
        return web.Response(
            body=files[name], content_type=kind, charset="utf-8", headers={"ETag": tags[name]}
        )

    return answer


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--pages", type=int)
    parser.add_argument("--latency", type=float, nargs="+", default=[0.0], help="one site for each")
    given = parser.parse_args()
    sites = (
        [folder_site(given.folder)]
        if given.folder
        else [generated_site(given.pages, t) for t in given.latency]
    )
    ports = []
    for site in sites:
        runner = web.ServerRunner(web.Server(site, access_log=None))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        ports.append(runner.addresses[0][1])
    print(*ports, flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main())
