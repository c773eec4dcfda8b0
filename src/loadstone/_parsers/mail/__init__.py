"""Mail, in the Internet's own format and in Outlook's. Attachments become inputs of their own."""
