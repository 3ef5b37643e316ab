"""Writes small PDF files."""

FONT = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Courier >> >> >>"


def pdf(*pages, page="", catalog="", trailer="", extra=()):
    """A PDF with these content streams. Objects from number 3 on are `extra`."""
    first = 3 + len(extra)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        *extra,
    ]
    for content in pages:
        box = f"/MediaBox [0 0 600 800] /Contents {len(objects) + 2} 0 R"
        objects += [f"<< /Type /Page /Parent 2 0 R {box} {FONT} {page} >>", stream(content)]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF".encode("latin-1")


def stream(content, entries=""):
    return f"<< /Length {len(content)} {entries} >>\nstream\n{content}\nendstream"


def at(x, line, text):
    return f"BT /F 10 Tf {x} {590 - 12 * line} Td ({text}) Tj ET\n"
