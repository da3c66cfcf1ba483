"""What holds for the whole page, in a browser."""

from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from digitry.studio.app import create_app

VIEWS = [
    *(f"read/{name}" for name in ("draw", "photo")),
    *("tables", "train"),
    *(f"explore/{name}" for name in ("neuron", "points", "memory", "map", "agent")),
]


def test_every_view_fits_a_phone_and_shows_its_code(visit, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    for name in VIEWS:
        expect(visit(name).root.locator(".snippet pre")).to_contain_text("digitry")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
    ground = page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", ground)


def test_the_api_docs_load_offline(page, address):
    page.goto(f"{address}/docs")
    page.get_by_text("/api/read", exact=True).click()
    expect(page.get_by_text("Every number in a crop, page or photo.")).to_be_visible()


def test_a_page_of_another_site_can_neither_call_nor_read(page, address, workspace, serve_app, matcher_file):
    async def other_site(scope, receive, send):
        if scope["type"] == "http":
            await HTMLResponse("<title>Elsewhere</title>")(scope, receive, send)

    script = """async ([address, model]) => {
        const upload = { method: "POST", mode: "no-cors", body: new Uint8Array(model) };
        await fetch(`${address}/api/models`, upload).catch(() => {});
        return fetch(`${address}/api/models`).then((answer) => answer.text(), () => "refused");
    }"""
    with serve_app(other_site) as elsewhere:
        page.goto(elsewhere)
        assert page.evaluate(script, [address, list(matcher_file.read_bytes())]) == "refused"
    assert workspace.runs.all() == []


def test_the_page_asks_for_the_token_or_takes_it_from_its_link(page, workspace, serve_app):
    with serve_app(create_app(workspace, "sesame")) as address:
        page.goto(address)
        for token in "wrong", "sesame":
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.get_by_text("That token was not accepted.")).to_be_visible(visible=token == "wrong")
        expect(page.get_by_text("Draw here")).to_be_visible()
        page.evaluate("localStorage.clear()")
        page.goto("about:blank")
        page.goto(f"{address}/#token=sesame")
        expect(page.get_by_text("Draw here")).to_be_visible()
        assert "sesame" not in page.url
