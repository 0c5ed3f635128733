from playwright.sync_api import expect

TEXT = "Ana runs <img src=x onerror=\"document.title='run'\"> &amp; $script in Bergen"


def test_pasted_text_is_drawn_with_its_objects_and_stays_text(serve, tab, extractor):
    client, fetched = serve(), []
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto(client.url)
    expect(tab.get_by_label("Token")).to_be_hidden()
    tab.get_by_label("Text").fill(TEXT)
    tab.get_by_role("button", name="Extract").click()
    expect(tab.locator(".setie p")).to_have_text(TEXT)
    (record,) = extractor.extract(TEXT)
    assert sorted(tab.locator(".setie li b").all_text_contents()) == sorted(item.label for item in record.objects)
    tab.locator(".setie li").first.hover()
    expect(tab.locator("mark.lit").first).to_be_visible()
    assert (tab.title(), fetched) == ("setie", [f"{client.url}/", f"{client.url}/draw"])

    tab.get_by_label("Threshold").fill("0.999")
    tab.get_by_label("Text").press("Control+Enter")
    expect(tab.get_by_role("status")).to_have_text("Nothing was found.")


def test_the_page_asks_for_the_token_and_shows_a_refusal(serve, tab):
    def submit(text, token):
        tab.get_by_label("Text").fill(text)
        tab.get_by_label("Token").fill(token)
        tab.get_by_role("button").click()

    tab.set_viewport_size({"width": 375, "height": 700})
    tab.goto(serve(token="secret", max_bytes=200).url)
    submit(TEXT, "wrong")
    expect(tab.get_by_role("status")).to_contain_text("the token is missing or wrong")
    submit(TEXT * 3, "secret")
    expect(tab.get_by_role("status")).to_contain_text("at most 200 bytes")
    submit(TEXT, "secret")
    expect(tab.locator(".setie mark").first).to_be_visible()
    assert tab.evaluate("document.documentElement.scrollWidth") == 375
