"""How often each installed detector of encodings gives back a table's own text.

The rivals of the one that csviz uses are not among its dependencies. Install them to see their rows.
"""

import importlib.util
import io
import random
import time
from collections import Counter

from csviz.readers.formats.charsets import scan_text

# The names of four columns, some towns, and two classes.
WORDS = {
    "English": "size,price,town,verdict|Leeds,York,St John’s,Bath,Hull|£ paid,unpaid",
    "French": "durée,prix,ville,résultat|Orléans,Paris,Besançon,Nîmes,Lyon|accepté,refusé",
    "German": "Größe,Preis,Stadt,Urteil|Köln,Berlin,München,Gießen,Bonn|gültig,ungültig",
    "Spanish": "año,precio,ciudad,decisión|Málaga,Madrid,A Coruña,León,Vigo|sí,no",
    "Portuguese": "duração,preço,cidade,situação|São Paulo,Recife,Belém,Maceió,Natal|sim,não",
    "Swedish": "längd,pris,stad,utfall|Malmö,Lund,Västerås,Umeå,Gävle|godkänd,underkänd",
    "Czech": "délka,výška,město,třída|Plzeň,Brno,České Budějovice,Přerov,Zlín|dobrý,špatný",
    "Polish": "długość,cena,miasto,ocena|Łódź,Kraków,Białystok,Gdańsk,Radom|spłacony,zaległy",
    "Hungarian": "hossz,ár,város,minősítés|Győr,Pécs,Eger,Hódmezővásárhely,Szeged|jó,rossz",
    "Turkish": "uzunluk,fiyat,şehir,sınıf|İzmir,Muğla,Eskişehir,Ankara,Çorum|iyi,kötü",
    "Russian": "длина,цена,город,класс|Москва,Казань,Омск,Самара,Пермь|хороший,плохой",
    "Greek": "μήκος,τιμή,πόλη,κλάση|Αθήνα,Πάτρα,Βόλος,Λάρισα,Χανιά|καλός,κακός",
    "Japanese": "長さ,価格,都市,判定|東京,大阪,さいたま,札幌,つくば|良品,不良品",
    "Chinese": "长度,价格,城市,类别|北京,上海,广州,深圳,成都|合格,不合格",
    "Korean": "길이,가격,도시,등급|서울,부산,대구,인천,광주|정상,불량",
}
WESTERN = ["English", "French", "German", "Spanish", "Portuguese", "Swedish"]
LANGUAGES = {
    "utf-8": list(WORDS),
    "utf-8-sig": ["French", "Japanese"],
    "utf-16": ["English", "Czech", "Chinese"],
    "utf-16-le": ["German", "Russian"],
    "cp1252": WESTERN,
    "cp1250": ["Czech", "Polish", "Hungarian"],
    "cp1251": ["Russian"],
    "cp1253": ["Greek"],
    "cp1254": ["Turkish"],
    "cp932": ["Japanese"],
    "gbk": ["Chinese"],
    "cp949": ["Korean"],
    "mac_roman": WESTERN[1:4],
}
SHAPES = ["8 rows", "2,000 rows", "header only", "labels only", "one late word"]


def table(language, shape):
    header, towns, classes = (part.split(",") for part in WORDS[language].split("|"))
    plain = ["size", "price", "town", "class"], ["Leeds", "York"], ["good", "bad"]
    rng = random.Random(0)
    used = {
        "header only": (header, *plain[1:]),
        "labels only": (*plain[:2], classes),
        "one late word": plain,
    }.get(shape, (header, towns, classes))
    count = {"8 rows": 8, "2,000 rows": 2000, "one late word": 20_000}.get(shape, 100)
    rows = [
        f"{rng.random():.3f},{rng.randrange(999)},{rng.choice(used[1])},{rng.choice(used[2])}" for _ in range(count)
    ]
    if shape == "one late word":
        rows.append(f"0.5,7,{next(town for town in towns if not town.isascii())},good")
    return "\r\n".join([",".join(used[0]), *rows, ""])


def ours(data):
    return scan_text(io.BytesIO(data), "table", None).encoding


def accented_lines(data):
    return data if b"\0" in data else b"".join(line for line in data.splitlines(True) if not line.isascii())


def detectors():
    calls = {
        "chardet": lambda module, data: module.detect(data, max_bytes=1 << 30, prefer_superset=True)["encoding"],
        "charset_normalizer": lambda module, data: module.detect(data)["encoding"],
        "cchardet": lambda module, data: module.detect(data)["encoding"],
        "chardetng_py": lambda module, data: module.detect(data, allow_utf8=True),
    }
    yield "csviz", ours
    for name, call in calls.items():
        if importlib.util.find_spec(name):
            module = importlib.import_module(name)
            yield name, lambda data, module=module, call=call: call(module, data)
            yield "  on accented lines", lambda data, module=module, call=call: call(module, accented_lines(data))


def main():
    files = [(code, table(language, shape)) for code in LANGUAGES for language in LANGUAGES[code] for shape in SHAPES]
    totals = Counter(code for code, _ in files)
    print(f"{'':20}", *(f"{code:>9}" for code in totals), "all", "CPU s")
    print(f"{'files':20}", *(f"{count:9}" for count in totals.values()), len(files))
    for name, detect in detectors():
        right, start = Counter(), time.process_time()
        for code, text in files:
            data = text.encode(code)
            right[code] += data.decode(detect(data) or "ascii", "replace").lstrip("\ufeff") == text
        spent = time.process_time() - start
        print(f"{name:20}", *(f"{right[code]:9}" for code in totals), right.total(), f"{spent:.1f}")


if __name__ == "__main__":
    main()
