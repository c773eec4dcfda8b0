"""The ticket API that the manual's source reads, on loopback."""

import json
from urllib.parse import parse_qs, urlsplit

PAGE_SIZE = 3


class FakeDesk:
    def __init__(self, site, count):
        self.site, self.tickets, self.breaks_after = site, {}, None
        site.routes["/tickets"] = self._list
        for number in range(1, count + 1):
            self.write(number, f"The printer on floor {number} is out of toner.")

    def url(self, number):
        return self.site.url(f"/tickets/{number}")

    def write(self, number, body):
        updated = self.tickets.get(number, {}).get("updated", 0) + 1
        self.tickets[number] = {"url": self.url(number), "subject": "Toner", "team": "IT", "updated": updated}
        self.site.serve(f"/tickets/{number}", json.dumps({"body": body}), type="application/json")

    def take_fetched(self):
        """The tickets asked for since the last call."""
        seen, self.site.seen = self.site.seen, []
        return sorted(int(each.path.split("/")[2]) for each in seen if each.path.startswith("/tickets/"))

    def _list(self, call):
        after = int(parse_qs(urlsplit(call.path).query).get("after", [0])[0])
        if after == self.breaks_after:
            return call.answer("Bad gateway", 502)
        rest = [number for number in sorted(self.tickets) if number > after]
        page = rest[:PAGE_SIZE]
        following = self.site.url(f"/tickets?after={page[-1]}") if rest != page else None
        return call.answer(json.dumps({"tickets": [self.tickets[n] for n in page], "next": following}))
