import html
import re
from collections import Counter


def crawl(client, most_alike=4):
    """The pages and downloads that links lead to, with the anchors that they name. Few of one kind are opened."""
    pages, kinds, waiting = {}, Counter(), ["/exams/1"]
    while waiting:
        address, _, anchor = waiting.pop().partition("#")
        if address not in pages:
            kinds[kind := re.sub(r"\d+", "", address)] += 1
            if kinds[kind] > most_alike:
                continue
            pages[address] = page = client.get(address)
            assert page.status_code == 200, address
            text = page.text if "html" in page.headers["content-type"] else ""
            links = map(html.unescape, re.findall(r'href="(/exams/1[^"]*|\?[^"]*)"', text))
            waiting += [address.partition("?")[0] + link if link[0] == "?" else link for link in links]
        assert not anchor or f'id="{anchor}"' in pages[address].text, (address, anchor)
    return pages


def without_terms(page):
    """Its HTML without the links to the glossary, which fall in the middle of sentences."""
    return re.sub(r'<a class="term"[^>]*>([^<]*)</a>', r"\1", page.text)
