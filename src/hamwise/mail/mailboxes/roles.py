"""Which folder is which: by the settings, else by what the server says, else by its name."""

from __future__ import annotations

import base64
import re
import unicodedata
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from hamwise.errors import UsageError


class Role(StrEnum):
    INBOX = "inbox"
    JUNK = "junk"
    ARCHIVE = "archive"
    SENT = "sent"
    #: One of the user's own folders.
    OTHER = "other"
    #: Where `watch` puts unsure mail, if the settings name a folder for it.
    UNSURE = "unsure"
    TRASH = "trash"
    DRAFTS = "drafts"
    #: Shows mail that lies in other folders too, or holds things that are not mail.
    VIEW = "view"
    #: May hold anything: the settings say so, or it has a word like "spam" in its name.
    IGNORED = "ignored"

    @property
    def may_hold_spam(self) -> bool:
        """Whether it would be a mistake to learn such a folder as ham."""
        return self in (Role.JUNK, Role.UNSURE, Role.TRASH, Role.IGNORED)


class Folder(NamedTuple):
    #: As the Maildir or the server knows it.
    name: str
    #: As the user sees it, from the top down.
    path: tuple[str, ...]
    #: Before `with_roles`, the role that the server states, if it does.
    role: Role | None = None

    def __str__(self) -> str:
        return "/".join(self.path)


def _plain(name: str) -> str:
    """Without letter case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("ı", "i"))
    return " ".join(re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c))))


def _names(text: str) -> list[str]:
    return [_plain(name) for name in text.split(",")]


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
    스팸, 스팸함, 정크 메일, 스팸메일함, 广告邮件, Werbung und Spam, Unerwünschte E-Mail,
    Ongewenste berichten, Ongewenste reclame, Correu brossa, Neželjena pošta, Nezaželena pošta,
    Rämpspost, Šlamštas, Mēstules, Нежелана поща, Thư rác, จดหมายขยะ, Email Sampah,
    البريد غير الهام, الرسائل غير المرغوب فيها, هرزنامه, स्पैम, Indésirable, Unerwuenscht,
    Correo electrónico no deseado, Нежелательные, Uønsket, Spambox, Spamfolder, Caughtspam""")
_TRASH = _names("""
    Trash, Bin, Deleted, Deleted Items, Deleted Messages, Wastebasket, Expunged, Papierkorb,
    Gelöscht, Gelöschte Elemente, Gelöschte Objekte, Corbeille, Éléments supprimés, Papelera,
    Elementos eliminados, Cestino, Posta eliminata, Lixeira, Lixo, Itens excluídos,
    Itens eliminados, Prullenbak, Prullenmand, Verwijderde items, Papperskorg, Papperskorgen,
    Borttaget, Papirkurv, Slettet post, Slettede elementer, Roskakori, Poistetut, Kosz,
    Elementy usunięte, Koš, Odstraněná pošta, Kuka, Törölt elemek, Coș de gunoi, Çöp, Çöp Kutusu,
    Silinmiş Öğeler, Silinenler, Корзина, Удалённые, Кошик, Видалені, Κάδος απορριμμάτων,
    Διαγραμμένα, אשפה, ゴミ箱, ごみ箱, 削除済みアイテム, 已删除, 已删除邮件,
    垃圾桶, 휴지통, 지운 편지함, 废纸篓, 刪除的郵件, Recycle Bin, Rubbish Bin, Deleted Mail,
    Mülleimer, Gelöschte Nachrichten, Messages supprimés, Poubelle, Eliminados, Paperera,
    Elementi eliminati, Verwijderd, Borttagna objekt, Papirkorg, Ruslafata, Prügikast, Šiukšlinė,
    Miskaste, Smeće, Smetnjak, Otpad, Кошче, Отпад, Elemente șterse, Thùng rác, ถังขยะ, Sampah,
    Tong Sampah, المهملات, العناصر المحذوفة, سطل زباله, פריטים שנמחקו, ट्रैश, Trashcan,
    Geloeschte Elemente, Mensajes eliminados, Verwijderde berichten""")
_DRAFTS = _names("""
    Drafts, Draft, Templates, Outbox, Scheduled, Postausgang, Entwürfe, Brouillons, Borradores,
    Bozze, Rascunhos, Concepten, Utkast, Kladder, Luonnokset, Wersje robocze, Koncepty, Piszkozatok,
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

# Gmail's and Proton's views, and what Exchange keeps beside the mail.
_VIEWS = _names("""
    Gmail Starred, Gmail Important, Google Mail Starred, Google Mail Important, Labels, Calendar,
    Contacts, Tasks, Notes, Journal, Conversation History, Sync Issues, RSS Feeds""")

_BY_NAME = {
    **dict.fromkeys(_ARCHIVE, Role.ARCHIVE),
    **dict.fromkeys(_SENT, Role.SENT),
    **dict.fromkeys(_DRAFTS, Role.DRAFTS),
    **dict.fromkeys(_TRASH, Role.TRASH),
    **dict.fromkeys(_JUNK, Role.JUNK),
}
# Servers put their standard folders at the top, or inside one of these.
_CONTAINERS = ("inbox", "gmail", "google mail")
_DOUBTFUL_WORD = re.compile(
    r"(?<!\bno )(?<!\bnot )(?<!\bnon )\b(spam|junk|trash|deleted|quarant[ai]ne|phishing)\d*\b"
)


def role_of(name: str) -> Role:
    """What a folder's or a label's name alone says, as in `.INBOX.Junk` or `[Gmail]/Spam`."""
    name = re.sub(r"(?i)\.(mbox|mbx|sbd)(\.gz)?(?=/|$)", "", name)
    # Exports join a parent's name on with any sign, and Thunderbird numbers a second copy.
    path = path_of(re.sub(r"(?i)^\.?(inbox[-_ ]|\[[^]]*\][-_ ]?)|-\d$", r"\1/", name))
    return Role.INBOX if [*map(_plain, path)] == ["inbox"] else _role(path, {})


def path_of(name: str) -> tuple[str, ...]:
    """The parts of a name on disk: `.Archive.2026` and `Archive/2026` alike.

    Dovecot and the synchronisers write such names in IMAP's modified UTF-7.
    """

    def decoded(run: re.Match[str]) -> str:
        if not run[1]:
            return "&"
        try:
            return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7")
        except UnicodeDecodeError:
            return run[0]  # a name such as "R&D-2026" that was never encoded

    parts = re.sub(r"&([A-Za-z0-9+,]*)-", decoded, name).replace("/", ".").split(".")
    return tuple(filter(None, parts)) or (name,)


def encoded(name: str) -> str:
    """A name in modified UTF-7."""

    def run(found: re.Match[str]) -> str:
        text = b"" if found[0] == "&" else found[0].encode("utf-16-be")
        return f"&{base64.b64encode(text, b'+,').decode().rstrip('=')}-"

    return re.sub(r"&|[^ -~]+", run, name)


def with_roles(
    folders: Sequence[Folder], junk: str = "", given: Mapping[str, Role] | None = None
) -> list[Folder]:
    """Every folder with its role. The first Junk folder is the one that spam goes to.

    `junk` and `given` are the user's word, by the names that the user knows.
    """
    stated = {folder.path: folder.role for folder in folders if folder.role}
    for name, role in (given or {}).items():
        stated.update({f.path: role for f in called(name, folders) if f.role != Role.INBOX})
    if junk:
        named = [folder for folder in called(junk, folders) if folder.role != Role.INBOX]
        if not named:
            there = ", ".join(sorted(map(str, folders))[:30])
            raise UsageError(f"There is no folder {junk!r} to use as Junk; there are {there}.")
        stated = {
            path: Role.IGNORED if role == Role.JUNK else role for path, role in stated.items()
        }
        stated[named[0].path] = Role.JUNK
    found = [folder._replace(role=_role(folder.path, stated)) for folder in folders]
    return sorted(found, key=_rank)


def called(name: str, folders: Sequence[Folder]) -> list[Folder]:
    """The folders with this whole name or, failing that, this last part."""
    whole = [folder for folder in folders if _plain(str(folder)) == _plain(name)]
    return whole or [folder for folder in folders if _plain(folder.path[-1]) == _plain(name)]


def _role(path: tuple[str, ...], stated: dict[tuple[str, ...], Role]) -> Role:
    if path in stated:
        return stated[path]
    at_top = len(path) == 1 or (len(path) == 2 and _plain(path[0]) in _CONTAINERS)
    above = Role.OTHER if at_top else _role(path[:-1], stated)
    name = _plain(path[-1])
    role = _BY_NAME.get(name)
    if above.may_hold_spam:
        return Role.TRASH if above == Role.TRASH else Role.IGNORED
    if role == Role.JUNK:
        return Role.JUNK if at_top and Role.JUNK not in stated.values() else Role.IGNORED
    if role:
        return role
    if _DOUBTFUL_WORD.search(name.replace("_", " ")):
        return Role.IGNORED
    if _plain(" ".join(path)) in _VIEWS:
        return Role.VIEW
    return Role.OTHER if above == Role.INBOX else above


def _rank(folder: Folder) -> tuple[bool, int, tuple[str, ...]]:
    name = _plain(folder.path[-1])
    return folder.role != Role.JUNK, _JUNK.index(name) if name in _JUNK else len(_JUNK), folder.path
