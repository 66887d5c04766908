"""Which folder is which: by the settings, else by what the server says, else by its name."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from hamwise.errors import UsageError
from hamwise.watch.mailbox import Folder, Role


def plain(name: str) -> str:
    """Without letter case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("ı", "i"))
    return " ".join(re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c))))


def _names(text: str) -> list[str]:
    return [plain(name) for name in text.split(",")]


# If there are several, spam goes to the one that is first here.
_JUNK = _names("""
    Junk, Spam, Junk E-mail, Junk Email, Junk Mail, Junkmail, Bulk, Bulk Mail, Spamverdacht,
    Unerwünscht, Indésirables, Courrier indésirable, Pourriel, Pourriels, Correo no deseado,
    No deseado, Correo basura, Posta indesiderata, Indesiderata, Lixo eletrônico,
    Lixo electrónico, E-mail de lixo, Ongewenste e-mail, Ongewenst, Skräppost, Søppelpost,
    Uønsket post, Uønsket mail, Uønsket e-post, Roskaposti, Wiadomości-śmieci, Niechciane,
    Nevyžádaná pošta, Nevyžiadaná pošta, Levélszemét, E-mail nedorit, Gereksiz, Gereksiz E-posta,
    İstenmeyen, İstenmeyen E-posta, Önemsiz, Önemsiz E-posta, Спам, Нежелательная почта,
    Небажана пошта, Ανεπιθύμητα, Ανεπιθύμητη αλληλογραφία, דואר זבל, 迷惑メール, 垃圾邮件, 垃圾郵件,
    스팸, 스팸함, 정크 메일""")
_TRASH = _names("""
    Trash, Bin, Deleted, Deleted Items, Deleted Messages, Wastebasket, Expunged, Papierkorb,
    Gelöscht, Gelöschte Elemente, Gelöschte Objekte, Corbeille, Éléments supprimés, Papelera,
    Elementos eliminados, Cestino, Posta eliminata, Lixeira, Lixo, Itens excluídos,
    Itens eliminados, Prullenbak, Prullenmand, Verwijderde items, Papperskorg, Papperskorgen,
    Borttaget, Papirkurv, Slettet post, Slettede elementer, Roskakori, Poistetut, Kosz,
    Elementy usunięte, Koš, Odstraněná pošta, Kuka, Törölt elemek, Coș de gunoi, Çöp, Çöp Kutusu,
    Silinmiş Öğeler, Silinenler, Корзина, Удалённые, Кошик, Видалені, Κάδος απορριμμάτων,
    Διαγραμμένα, אשפה, ゴミ箱, ごみ箱, 削除済みアイテム, 已删除, 已删除邮件,
    垃圾桶, 휴지통, 지운 편지함""")
_UNSENT_OR_VIRTUAL = _names("""
    Drafts, Draft, Templates, Outbox, Starred, Important, Entwürfe, Brouillons, Borradores, Bozze,
    Rascunhos, Concepten, Utkast, Kladder, Luonnokset, Wersje robocze, Koncepty, Piszkozatok,
    Taslaklar, Черновики, Чернетки, Πρόχειρα, 下書き, 草稿, 草稿箱, 임시보관함""")
_SENT = _names("""
    Sent, Sent Items, Sent Messages, Sent Mail, Gesendet, Gesendete Elemente, Gesendete Objekte,
    Envoyés, Éléments envoyés, Messages envoyés, Enviados, Enviadas, Elementos enviados,
    Itens enviados, Inviata, Inviati, Posta inviata, Verzonden, Verzonden items, Skickat, Sendt,
    Sendt post, Sendte elementer, Lähetetyt, Wysłane, Elementy wysłane, Odeslané, Odeslaná pošta,
    Elküldött elemek, Trimise, Gönderilmiş, Gönderilmiş Öğeler, Gönderilmiş Postalar,
    Gönderilenler, Отправленные, Надіслані, Απεσταλμένα, 送信済み, 送信済みアイテム, 已发送,
    寄件備份, 보낸 편지함""")
_ARCHIVE = _names("""
    Archive, Archives, All Mail, Archiv, Archivo, Archivio, Arquivo, Archief, Arkiv, Arkisto,
    Archiwum, Archívum, Arhivă, Arşiv, Архив, Архів, アーカイブ, 归档, 封存, 보관""")

_BY_NAME = {
    **dict.fromkeys(_ARCHIVE, Role.ARCHIVE),
    **dict.fromkeys(_SENT, Role.SENT),
    **dict.fromkeys(_TRASH + _UNSENT_OR_VIRTUAL, Role.IGNORED),
    **dict.fromkeys(_JUNK, Role.JUNK),
}
# Servers put their standard folders at the top, or inside one of these.
_CONTAINERS = ("inbox", "gmail", "google mail")
# A folder with such a word in its name may hold anything, so a move there is no sign of ham.
_DOUBTFUL_WORDS = frozenset(["spam", "junk", "trash", "deleted", "quarantine", "phishing"])


def is_junk_name(name: str) -> bool:
    return plain(name) in _JUNK


def with_roles(
    folders: Sequence[Folder], junk: str = "", ignore: Sequence[str] = ()
) -> list[Folder]:
    """Every folder with its role. The first Junk folder is the one that spam goes to."""
    stated = {folder.path: folder.role for folder in folders if folder.role}
    for name in ignore:
        stated.update(
            {f.path: Role.IGNORED for f in _called(name, folders) if f.role != Role.INBOX}
        )
    if junk:
        named = [folder for folder in _called(junk, folders) if folder.role != Role.INBOX]
        if not named:
            there = ", ".join(sorted("/".join(folder.path) for folder in folders)[:30])
            raise UsageError(f"There is no folder {junk!r} to use as Junk; there are {there}.")
        stated = {
            path: Role.IGNORED if role == Role.JUNK else role for path, role in stated.items()
        }
        stated[named[0].path] = Role.JUNK
    found = [folder._replace(role=_role(folder.path, stated)) for folder in folders]
    return sorted(found, key=_rank)


def _called(name: str, folders: Sequence[Folder]) -> list[Folder]:
    """The folders with this whole name or, failing that, this last part."""
    whole = [folder for folder in folders if plain(" ".join(folder.path)) == plain(name)]
    return whole or [folder for folder in folders if plain(folder.path[-1]) == plain(name)]


def _role(path: tuple[str, ...], stated: dict[tuple[str, ...], Role]) -> Role:
    if path in stated:
        return stated[path]
    at_top = len(path) == 1 or (len(path) == 2 and plain(path[0]) in _CONTAINERS)
    above = Role.OTHER if at_top else _role(path[:-1], stated)
    name = plain(path[-1])
    role = _BY_NAME.get(name)
    if above in (Role.JUNK, Role.IGNORED):
        return Role.IGNORED
    if role == Role.JUNK:
        return Role.JUNK if at_top and Role.JUNK not in stated.values() else Role.IGNORED
    if _DOUBTFUL_WORDS.intersection(name.split()):
        return Role.IGNORED
    return role or (Role.OTHER if above == Role.INBOX else above)


def _rank(folder: Folder) -> tuple[bool, int, tuple[str, ...]]:
    name = plain(folder.path[-1])
    return folder.role != Role.JUNK, _JUNK.index(name) if name in _JUNK else len(_JUNK), folder.path
