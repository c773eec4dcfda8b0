"""A site with one page of each kind that is not what a reader came for."""

from sites import html

_FORM = html(
    '<form><input name="user"><input type="password"><button>Sign in</button></form>', title="Sign in"
)
_CHALLENGE = "<p>Checking your browser before you go on.</p><script>fetch('/solved')</script>"
PAGES = {
    "/gone": ("http-404", 404, html("<p>Nothing here.</p>")),
    "/denied": ("http-403", 403, html("<p>Not for you.</p>")),
    "/broken": ("http-500", 500, html("<p>Sorry.</p>")),
    "/missing": ("soft-404", 200, html("<p>We looked everywhere.</p>", title="Page not found")),
    "/fault": ("error-page", 200, html("<p>Please try again later.</p>", title="Service unavailable")),
    "/challenge": ("blocked", 200, html(_CHALLENGE, title="Just a moment...")),
    "/members": ("login-required", 200, _FORM),
    "/login": ("login-page", 200, _FORM),
    "/app": ("empty-shell", 200, '<body><div id="root"></div><script src="/app.js"></script></body>'),
}


def serve_errors(site):
    """The root links to each of them, and then to /fine. This gives each one's reason in the ledger."""
    reasons = {path: reason for path, (reason, _, _) in PAGES.items()} | {"/shop/lost": "soft-404"}
    for path, (_, status, body) in PAGES.items():
        site.serve(path, body, status)
    # Only its likeness to the answer for an impossible URL gives /shop/lost away.
    honest, catch_all = site.otherwise, html("<p>Our ferrets have eaten this one.</p>", title="Shop")
    site.otherwise = lambda call: call.answer(catch_all) if call.path.startswith("/shop/") else honest(call)
    site.page("/", *reasons, "/fine")
    site.page("/fine")
    return reasons
