"""Draw the README's first picture: the example logbook, beside its workbook as LibreOffice Calc shows it."""

import io
import subprocess
import tempfile
from pathlib import Path

import openpyxl
import pypdfium2
from PIL import Image, ImageDraw, ImageOps

import digitry
from digitry.batch.workbook import workbook_bytes

ROOT = Path(__file__).parents[1]
PHOTO = ROOT / "examples" / "logbook.jpg"
HEIGHT, GAP = 480, 130


def in_calc(workbook: bytes) -> Image.Image:
    """The first sheet as it prints, with its grid and the names of its rows and columns."""
    book = openpyxl.load_workbook(io.BytesIO(workbook))
    book.active.print_options.gridLines = book.active.print_options.headings = True
    with tempfile.TemporaryDirectory() as folder:
        book.save(Path(folder, "table.xlsx"))
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "pdf", "table.xlsx"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        page = pypdfium2.PdfDocument(Path(folder, "table.pdf").read_bytes())[0].render(4).to_pil()
    return page.crop(ImageOps.invert(page.convert("L")).getbbox())


def main() -> None:
    photo = ImageOps.contain(Image.open(PHOTO), (2 * HEIGHT, HEIGHT))
    sheet = ImageOps.contain(in_calc(workbook_bytes(digitry.read_table(PHOTO))), (photo.width, HEIGHT))
    picture = Image.new("RGB", (photo.width + GAP + sheet.width + 20, HEIGHT), "white")
    picture.paste(photo)
    picture.paste(sheet, (photo.width + GAP, (HEIGHT - sheet.height) // 2))
    draw, x, y = ImageDraw.Draw(picture), photo.width + GAP // 2, HEIGHT // 2
    draw.line((x - 40, y, x + 15, y), "#0072B2", 14)
    draw.regular_polygon((x + 14, y, 28), 3, rotation=-90, fill="#0072B2")
    picture.save(ROOT / "docs" / "images" / "photo-to-spreadsheet.jpg", quality=85, subsampling=0)


if __name__ == "__main__":
    main()
