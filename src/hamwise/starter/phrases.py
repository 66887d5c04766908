"""The forms from which `generator` makes headers and HTML.

`{x8}`, `{n8}` and `{m8}` stand for eight random hexadecimal digits, decimal digits, and letters or
digits. Other names in braces are those of `WORDS`, or the message's own.
"""

# ruff: noqa: E501
# fmt: off

ENDINGS = {
    "en": "com com com com com org org net io co.uk edu gov com.au ca", "de": "de de com at ch",
    "fr": "fr fr com", "es": "es com com.mx", "it": "it com", "nl": "nl com", "pl": "pl com",
    "pt": "com.br pt com", "ru": "ru", "tr": "com.tr com", "ja": "co.jp jp com", "zh": "cn com",
}
CHEAP_ENDINGS = "shop top xyz click info online site store buzz live club biz icu sbs"
FREE_MAIL = "gmail.com gmail.com gmail.com outlook.com hotmail.com yahoo.com icloud.com gmx.net"
BULK_SENDERS = (
    "sendgrid.net amazonses.com mcsv.net rsgsv.net mandrillapp.com mailgun.org sparkpostmail.com"
    " exacttarget.com mtasv.net constantcontact.com hubspotemail.net klaviyomail.com mailjet.com"
    " createsend.com mktomail.com sendinblue.com"
)
WORDS = {
    "user": "alex sam kim lee jordan maria j.smith admin info chris pat",
    "provider": "gmail.com gmail.com outlook.com example.org example.net fastmail.com",
    "sub": "email mail e em news info mg bounce mta mailer notify",
    "charset": 'utf-8 utf-8 UTF-8 "utf-8" "UTF-8" us-ascii iso-8859-1',
    "colour": "#ffffff #f4f4f4 #FFFFFF #f2f4f6 #eeeeee #fafafa",
    "ink": "#333333 #000000 #222222 #51545e #444444",
    "path": "account help orders news shop settings events support about login view",
    "street": "Main Market Park Church Oak Station",
    "city": "Springfield Boston Portland Denver London Dublin Austin Toronto",
}

PLAIN = ("Content-Type: text/plain; charset={charset}", "Content-Type: text/plain; charset={charset}; format=flowed")
HTML = ("Content-Type: text/html; charset={charset}",)
BOTH = (
    'Content-Type: multipart/alternative; boundary="{x32}"',
    'Content-Type: multipart/alternative; boundary="----=_Part_{n6}_{n9}.{n13}"',
    'Content-Type: multipart/alternative; boundary="_----------=_MCPart_{n9}"',
    'Content-Type: multipart/alternative; boundary="000000000000{x16}"',
    "Content-Type: multipart/mixed; boundary=b1_{m24}",
)
REPORT = ('Content-Type: multipart/report; report-type=delivery-status; boundary="{x10}.{n10}/{domain}"\nAuto-Submitted: auto-replied\nReturn-Path: <>',)
ATTACHMENTS = ("application/pdf document-{n5}.pdf", "image/png image00{n1}.png", "text/calendar invite.ics", "image/jpeg IMG_{n4}.jpg")

#: Each row is how often a field is there, and its forms.
_TO = ("1", "To: {user}@{provider}", "To: <{user}@{provider}>", 'To: "{user}" <{user}@{provider}>')
_ENCODING = ("0.5", "Content-Transfer-Encoding: quoted-printable", "Content-Transfer-Encoding: 7bit", "Content-Transfer-Encoding: 8bit")
PERSONAL_FIELDS: tuple[tuple[str, ...], ...] = (
    _TO, _ENCODING,
    ("0.8", "Return-Path: <{user}@{domain}>"),
    ("1", "Message-ID: <CA{m40}@mail.gmail.com>", "Message-ID: <{x8}-{x4}-{x4}-{x12}@{domain}>", "Message-ID: <AM{n1}PR{n2}MB{x28}@AM{n1}PR{n2}MB{n4}.eurprd0{n1}.prod.outlook.com>"),
    ("0.8", "Received: from mail-sor-f{n2}.google.com (mail-sor-f{n2}.google.com. [209.85.220.{n2}])", "Received: from mail.{domain} (mail.{domain} [{n2}.{n2}.{n2}.{n2}])", "Received: from EUR0{n1}-DB{n1}-obe.outbound.protection.outlook.com (mail-db{n1}eur0{n1}on{n4}.outbound.protection.outlook.com [40.107.{n2}.{n2}])"),
    ("0.5", "User-Agent: Mozilla Thunderbird", "X-Mailer: Apple Mail (2.{n4}.{n3}.{n2})", "X-Mailer: Microsoft Outlook 16.0", "X-Mailer: iPhone Mail ({n2}F{n2})"),
    ("0.3", "Content-Language: en-US", "Accept-Language: en-US\nContent-Language: en-US"),
)
MACHINE_FIELDS: tuple[tuple[str, ...], ...] = (
    _TO, _ENCODING,
    ("0.8", "Return-Path: <bounces+{n7}-{x4}-{user}={provider}@{sub}.{domain}>", "Return-Path: <{x16}-{x8}-{x4}-{x12}-000000@{service}>", "Return-Path: <bounce-{n3}_HTML-{n8}-{n6}@bounce.{sub}.{domain}>", "Return-Path: <bounces@{sub}.{service}>", "Return-Path: <noreply@{domain}>"),
    ("0.9", "Message-ID: <{m22}@{sub}{n2}.{service}>", "Message-ID: <{x8}-{x4}-{x4}-{x4}-{x12}@{domain}>", "Message-ID: <{n9}.{n5}.{n13}.JavaMail.app@{sub}.{domain}>", "Message-ID: <{x32}@{sub}.{service}>", "Message-Id: <{n14}.{x10}@{domain}>"),
    ("0.8", "Received: from mta{n2}.{sub}.{service} (mta{n2}.{sub}.{service}. [{n2}.{n2}.{n2}.{n2}])", "Received: from o{n1}.{sub}.{domain} (o{n1}.{sub}.{domain} [1{n2}.{n2}.{n2}.{n2}])", "Received: from a{n2}-{n2}.smtp-out.{service} (a{n2}-{n2}.smtp-out.{service} [54.240.{n2}.{n2}])"),
    ("0.4", "Reply-To: {author}", "Reply-To: support@{domain}", "Reply-To: info@{domain}", "Reply-To: no-reply@{domain}"),
    ("0.15", "Auto-Submitted: auto-generated", "X-Auto-Response-Suppress: All", "Sender: {author}"),
    ("0.15", "X-Mailer: PHPMailer {n1}.{n1}.{n1} (https://github.com/PHPMailer/PHPMailer)", "X-Mailer: Mailchimp Mailer - **CID{x20}**"),
    ("0.3", "Feedback-ID: {n7}:{n6}:{sub}:{service}"),
)
BULK_FIELDS: tuple[tuple[str, ...], ...] = (
    ("0.9", "List-Unsubscribe: <mailto:unsubscribe@{sub}.{service}?subject=unsubscribe-{m24}>, <https://{sub}.{domain}/unsubscribe?u={x24}&id={x10}>", "List-Unsubscribe: <https://{sub}.{service}/u/{m40}>"),
    ("0.6", "List-Unsubscribe-Post: List-Unsubscribe=One-Click"),
    ("0.3", "List-ID: <{x12}.{domain}>", "Precedence: bulk"),
)

#: What a mail program writes at the start, and before and after each line.
PERSONAL_HTML = (
    ('<div dir="ltr">', "<div>", "<br></div>"),
    ('<html xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office" xmlns:w="urn:schemas-microsoft-com:office:word" xmlns="http://www.w3.org/TR/REC-html40"><head><meta name="Generator" content="Microsoft Word 15 (filtered medium)"></head><body lang="EN-US"><div class="WordSection1">', '<p class="MsoNormal"><span style="font-size:11.0pt;font-family:Calibri,sans-serif">', "<o:p></o:p></span></p>"),
    ('<html><head><meta http-equiv="content-type" content="text/html; charset=utf-8"></head><body dir="auto">', "<p>", "</p>"),
)
OPENING = (
    ("<!DOCTYPE html>", '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "http://www.w3.org/TR/xhtml1/DTD/xhtml1-transitional.dtd">', '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN" "http://www.w3.org/TR/html4/loose.dtd">', "<!doctype html>"),
    ("<html><head>", '<html lang="en"><head>', '<html xmlns="http://www.w3.org/1999/xhtml"><head>', '<html xmlns="http://www.w3.org/1999/xhtml" xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office"><head>'),
    ('<meta charset="UTF-8">', '<meta http-equiv="Content-Type" content="text/html; charset={charset}" />'),
    ('<meta name="viewport" content="width=device-width, initial-scale=1.0" />', '<meta name="viewport" content="width=device-width">'),
    ('<meta http-equiv="X-UA-Compatible" content="IE=edge">', '<meta name="x-apple-disable-message-reformatting" />', '<meta name="color-scheme" content="light dark" />', '<meta name="format-detection" content="telephone=no">', '<link href="https://fonts.googleapis.com/css?family=Open+Sans:400,700" rel="stylesheet" type="text/css">'),
    ('<title></title><style type="text/css"></style></head>', "<title></title></head>"),
    ('<body style="margin: 0; padding: 0; background-color: {colour};">', '<body bgcolor="{colour}" style="width: 100% !important; -webkit-text-size-adjust: 100%; font-family: Helvetica, Arial, sans-serif;">', "<body>"),
    ('<center><table align="center" border="0" cellpadding="0" cellspacing="0" width="100%"><tbody><tr><td align="center" valign="top">', '<table role="presentation" class="wrapper" width="600" cellpadding="0" cellspacing="0" style="border-collapse: collapse; mso-table-lspace: 0pt;"><tr><td>', '<div class="container" style="max-width: 600px; margin: 0 auto; color: {ink};">'),
)
PARAGRAPHS = (
    "<p>...</p>",
    '<p style="margin: 0 0 16px; font-size: 16px; line-height: 1.5;">...</p>',
    '<tr><td align="left" style="padding: 10px 20px; font-family: Arial, sans-serif;">...</td></tr>',
    "<div>...<br><br></div>",
)
LINKS = (
    "https://www.{domain}/{path}",
    "https://{domain}/{path}?utm_source=newsletter&utm_medium=email&utm_campaign={m8}",
    "https://click.{sub}.{domain}/?qs={x64}",
    "https://u{n7}.ct.{service}/ls/click?upn={m60}",
    "https://{sub}.{service}/track/click?u={x24}&id={x10}&e={x10}",
    "http://links.{domain}/f/a/{m22}~~/{m30}",
)
SPAM_LINKS = ("http://{domain}/{m40}", "https://{x8}.{domain}/{m12}", "https://bit.ly/{m7}", "https://storage.googleapis.com/{m10}/{m8}.html#{m20}", "http://www.{m9}.info/{m24}")
PICTURES = (
    "https://{sub}.{domain}/images/logo-{n3}.png",
    "https://s3.amazonaws.com/{m10}/images/{x12}.png",
    "https://d{x12}.cloudfront.net/assets/{x16}.jpg",
    "https://cdn.{service}/{x24}/images/{x8}-{x4}.gif",
)
NOTICE_FOOTERS = (
    ("If you have any questions, reply to this email or contact our support team.", "Need help? Visit our Help Center.", "This is an automated message. Please do not reply to this email."),
    ("If the button does not work, copy and paste this link into your web browser: https://{domain}/{path}/{m12}", "You are receiving this email because you have an account with {name}."),
    ("© 20{n2} {name}. All rights reserved.", "{name}, {n3} {street} Street, {city}", "Privacy Policy | Terms of Service | Contact Us"),
)
BULK_FOOTERS = (
    ("This email was sent to {user}@{provider}.", "You received this email because you signed up at {domain}.", "To make sure that you get our emails, please add us to your address book."),
    ("If you no longer wish to receive these emails, click here to unsubscribe.", "Update your preferences or unsubscribe from this list.", "Would you like to get fewer emails? You can change that here, or unsubscribe at any time.", "Unsubscribe | Manage preferences | View in browser"),
    ("Copyright © 20{n2} {name}. All rights reserved.", "{name}, PO Box {n4}, {city} {n5}", "Our mailing address is: {n3} {street} Street, Suite {n3}, {city}"),
    ("Follow us on Facebook, Twitter and Instagram.", "Privacy Policy | Contact Us"),
)
