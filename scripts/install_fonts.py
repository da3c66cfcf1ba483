"""Fetch the openly licensed fonts and word lists that the shipped models learn from.

    python scripts/install_fonts.py FOLDER

Needs `npm`, and `apt-get` with `dpkg-deb` (Debian or Ubuntu), but not root: packages are unpacked, not
installed. FOLDER gets `hand/`, `print/`, `office/` (the usual faces of documents), `segment/` and `scripts/`
(other alphabets), the word lists of `words/`, and `licences/` with each package's licence. A font under any
other licence than those below stops the script.
"""

import argparse
import json
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

NPM_LICENCES = {"OFL-1.1", "Apache-2.0", "UFL-1.0", "MIT"}
DEBIAN_LICENCES = re.compile(r"OFL|Open.Font.License|SIL-1\.1|bitstream-vera|public.domain|GUST", re.I)

DEBIAN = {
    "hand": "comic-neue dkg-handwriting breip bwht humor-sans klee yusei-magic",
    "print": "liberation2 dejavu-core ocr-a ocr-b",
    "office": "liberation2 dejavu-core dejavu-extra crosextra-carlito crosextra-caladea texgyre",
    "segment": "dseg",
    "scripts": "lohit-deva lohit-deva-marathi lohit-deva-nepali lohit-knda lohit-taml navilu sil-annapurna"
    " meera-inimai noto-core",
}

WORD_LISTS = "wamerican wdanish wdutch wfrench witalian wngerman wportuguese wspanish"

# Families of npm's @fontsource scope.
FONTSOURCE = {
    "hand": """
        annie-use-your-telescope architects-daughter bad-script caveat caveat-brush cedarville-cursive
        chilanka covered-by-your-grace delicious-handrawn delius gaegu gloria-hallelujah gochi-hand handlee
        homemade-apple indie-flower itim kalam liu-jian-mao-cao long-cang ma-shan-zheng mansalva marck-script
        nanum-brush-script nanum-pen-script neucha oooh-baby patrick-hand permanent-marker playpen-sans
        poor-story reenie-beanie rock-salt schoolbell shadows-into-light shantell-sans short-stack sriracha
        sue-ellen-francisco swanky-and-moo-moo the-girl-next-door twinkle-star yomogi zen-kurenaido
        zhi-mang-xing amatic-sc balsamiq-sans courgette damion dancing-script farsan grandstander
        happy-monkey kaushan-script licorice ms-madi pacifico sacramento satisfy vibur whisper yellowtail
    """,
    "print": """
        abel abril-fatface albert-sans aldrich alfa-slab-one anonymous-pro anton antonio archivo
        archivo-black archivo-narrow arvo audiowide b612-mono barlow barlow-condensed bebas-neue bitter
        black-ops-one bodoni-moda bree-serif chakra-petch comfortaa courier-prime dosis dotgothic16 doto
        eb-garamond exo-2 fira-mono fira-sans fjalla-one fredoka golos-text graduate heebo hind
        ibm-plex-mono inconsolata inter jersey-10 josefin-sans jost lato league-gothic lekton
        libre-baskerville libre-franklin lobster michroma montserrat mulish noto-sans nova-square nunito
        old-standard-tt open-sans orbitron oswald overpass oxanium pixelify-sans play playfair-display
        press-start-2p pt-sans-narrow pt-serif public-sans quantico quicksand rajdhani righteous roboto
        roboto-condensed roboto-mono roboto-slab russo-one saira-condensed saira-extra-condensed
        saira-stencil-one share-tech-mono silkscreen source-sans-3 space-mono special-elite teko
        titillium-web varela-round vt323 work-sans yanone-kaffeesatz
    """,
    "office": """
        cardo crimson-text gelasio gfs-didot im-fell-english libre-bodoni libre-caslon-text lora merriweather
        noto-serif old-standard-tt open-sans pt-sans roboto sorts-mill-goudy source-sans-3 source-serif-4
        stix-two-text ubuntu ubuntu-mono
    """,
    "scripts": """
        kalam baloo-2 biryani halant hind inknut-antiqua karma khand martel mukta poppins rajdhani teko
        yantramanav noto-sans-devanagari noto-sans-kannada noto-sans-tamil catamaran hind-madurai coiny
        dekko tillana akaya-kanadaka kavivanar
    """,
}

# The subset, weight and style of each @fontsource file that is kept.
FACES = {
    "hand": r"latin-400-normal",
    "print": r"latin-(300-normal|400-normal|400-italic|700-normal)",
    "office": r"latin-(400-normal|400-italic|700-normal)",
    "scripts": r"(devanagari|kannada|tamil)-400-normal",
}


def unpack(package: str, licences: Path, scratch: Path) -> tuple[Path, str]:
    """The files of a Debian package, and its licence."""
    subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
    tree = scratch / package
    subprocess.run(["dpkg-deb", "-x", next(scratch.glob(f"{package}_*.deb")), tree], check=True)
    licence = (tree / "usr/share/doc" / package / "copyright").read_text(encoding="utf-8")
    (licences / f"{package}.txt").write_text(licence, encoding="utf-8")
    return tree, licence


def fetch_words(target: Path, licences: Path, scratch: Path) -> None:
    for package in WORD_LISTS.split():
        tree, _ = unpack(package, licences, scratch)
        (words,) = (file for file in (tree / "usr/share/dict").iterdir() if not file.is_symlink())
        shutil.copy(words, target / f"{words.name}.txt")


def fetch_debian(names: list[str], target: Path, licences: Path, scratch: Path) -> None:
    """Unpack the font files of the Debian packages `fonts-NAME`."""
    for package in (f"fonts-{name}" for name in names):
        tree, licence = unpack(package, licences, scratch)
        if not DEBIAN_LICENCES.search(licence):
            raise SystemExit(f"{package}: its copyright file names no licence that is accepted")
        for font in tree.rglob("*.[ot]tf"):
            if not font.is_symlink():
                shutil.copy(font, target)


def fetch_fontsource(families: list[str], faces: str, target: Path, licences: Path, scratch: Path) -> None:
    """Unpack the files that match `faces` from the npm packages `@fontsource/FAMILY`."""
    packages = [f"@fontsource/{family}" for family in families]
    packed = subprocess.run(
        ["npm", "pack", "--loglevel=error", *packages],
        cwd=scratch,
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    )
    for family, archive in zip(families, packed.stdout.split(), strict=True):
        wanted = re.compile(rf"package/(package\.json|LICENSE|files/{family}-{faces}\.woff)")
        with tarfile.open(scratch / archive) as tar:
            files = {
                Path(member.name).name: file.read()
                for member in tar
                if wanted.fullmatch(member.name) and (file := tar.extractfile(member))
            }
        licence = json.loads(files.pop("package.json"))["license"]
        if licence not in NPM_LICENCES:
            raise SystemExit(f"@fontsource/{family}: the licence {licence} is not accepted")
        (licences / f"{family}.txt").write_bytes(files.pop("LICENSE", licence.encode()))
        for name, content in files.items():
            (target / name).write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    groups = [*DEBIAN, "words"]
    parser.add_argument("--only", choices=groups, action="append", help="fetch just this group")
    options = parser.parse_args()
    licences = options.folder / "licences"
    licences.mkdir(parents=True, exist_ok=True)
    for group in options.only or groups:
        target = options.folder / group
        target.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            if group == "words":
                fetch_words(target, licences, Path(scratch))
            else:
                fetch_debian(DEBIAN[group].split(), target, licences, Path(scratch))
            if group in FONTSOURCE:
                fetch_fontsource(FONTSOURCE[group].split(), FACES[group], target, licences, Path(scratch))
        print(f"{target}: {len(list(target.iterdir()))} files")


if __name__ == "__main__":
    main()
