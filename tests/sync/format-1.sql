-- A store in format 1, as `.dump` gives it: a page that loads, a stale one and a dead link. Never edit it.
PRAGMA application_id = 1279546196;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE attempts (
        input TEXT PRIMARY KEY, version TEXT NOT NULL, crashes INTEGER NOT NULL, time REAL NOT NULL
    );
CREATE TABLE boilerplate (lane TEXT PRIMARY KEY, passages TEXT NOT NULL);
CREATE TABLE delivered (
        sink TEXT NOT NULL, id TEXT NOT NULL, version TEXT, PRIMARY KEY (sink, id)
    ) WITHOUT ROWID;
CREATE TABLE documents (
        id TEXT PRIMARY KEY, input TEXT NOT NULL, place INTEGER NOT NULL, version TEXT NOT NULL,
        metadata TEXT NOT NULL, text TEXT NOT NULL
    );
INSERT INTO "documents" VALUES('5b9c2501575427d10e0b1e7d571fb8d7','http://127.0.0.1:37317/',1,'a0899947a01622cd','{"source": "http://127.0.0.1:37317/", "type": "html", "title": "Home", "language": "en", "section": "Home", "section_path": "Home"}','# Home

The home page.');
INSERT INTO "documents" VALUES('43694893b88b75ca707aa6d4913d7407','http://127.0.0.1:37317/plans',2,'0f35be02e0021ac7','{"source": "http://127.0.0.1:37317/plans", "type": "html", "title": "Plans", "language": "en", "section": "Plans", "section_path": "Plans"}','# Plans

The plans.');
CREATE TABLE known (
        input TEXT PRIMARY KEY, root TEXT NOT NULL, depth INTEGER NOT NULL, found_on TEXT, data TEXT,
        recipe TEXT, fingerprint TEXT, documents INTEGER NOT NULL, preview TEXT,
        loaded_at TEXT NOT NULL, checked_at TEXT NOT NULL, stale_since TEXT,
        stale_reason TEXT, strikes INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "known" VALUES('http://127.0.0.1:37317/plans','http://127.0.0.1:37317/',1,'http://127.0.0.1:37317/',NULL,'236b80089fe57157c3b38aea54c05796','ba56acc83819a755e0b77acef73c76f0',1,'# Plans

The plans.','2026-12-26T09:01:38+00:00','2026-12-26T09:01:38+00:00','2026-12-26T09:01:38+00:00','http-503',0);
INSERT INTO "known" VALUES('http://127.0.0.1:37317/','http://127.0.0.1:37317/',0,NULL,NULL,'d0641260b7f2487e2ce7119bd2becebf','b1fa161503459cb15e85104df05fd5a9',1,'# Home

The home page.','2026-12-26T09:01:38+00:00','2026-12-26T09:01:38+00:00',NULL,NULL,0);
CREATE TABLE ledger (
        position INTEGER PRIMARY KEY, input TEXT NOT NULL UNIQUE, lane INTEGER NOT NULL, found_on TEXT,
        outcome TEXT NOT NULL, reason TEXT, detail TEXT, documents INTEGER NOT NULL, warnings TEXT,
        preview TEXT, stale_since TEXT, change TEXT
    );
INSERT INTO "ledger" VALUES(1,'http://127.0.0.1:37317/',0,NULL,'unchanged',NULL,NULL,1,NULL,'# Home

The home page.',NULL,NULL);
INSERT INTO "ledger" VALUES(2,'http://127.0.0.1:37317/plans',0,'http://127.0.0.1:37317/','failed','http-503','The server had a fault. Try later.',0,NULL,'# Plans

The plans.','2026-12-26T09:01:38+00:00',NULL);
INSERT INTO "ledger" VALUES(3,'http://127.0.0.1:37317/gone',0,'http://127.0.0.1:37317/','missing','http-404','Nothing is at this URL. Mend or remove the link to it.',0,NULL,NULL,NULL,NULL);
CREATE TABLE readings (
        input TEXT NOT NULL, path TEXT NOT NULL, batch INTEGER NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (input, path, batch)
    );
INSERT INTO "readings" VALUES('http://127.0.0.1:37317/','',1,X'5B5B222320486F6D655C6E5C6E54686520686F6D6520706167652E222C207B2274797065223A202268746D6C222C20227469746C65223A2022486F6D65222C20226C616E6775616765223A2022656E227D2C205B5B22486F6D65222C2022225D5D2C2066616C73655D5D');
INSERT INTO "readings" VALUES('http://127.0.0.1:37317/plans','',1,X'5B5B222320506C616E735C6E5C6E54686520706C616E732E222C207B2274797065223A202268746D6C222C20227469746C65223A2022506C616E73222C20226C616E6775616765223A2022656E227D2C205B5B22506C616E73222C2022225D5D2C2066616C73655D5D');
INSERT INTO "readings" VALUES('http://127.0.0.1:37317/plans','',0,'{"parts": true, "problem": null, "warnings": [], "attachments": {}, "digest": "466baf7628d07f6432feacea776bbb27", "stamp": {}, "fingerprint": "ba56acc83819a755e0b77acef73c76f0", "url": "http://127.0.0.1:37317/plans", "moved": null, "links": [], "page": {"title": "Plans", "size": 19, "sketch": "5611b981ad8f3c80", "text": null, "canonical": null, "refresh": null, "api_spec": null, "shell": false, "maybe_shell": false, "login_form": false, "challenge": false, "catch_all": false}, "noindex": false, "is_sitemap": false}');
INSERT INTO "readings" VALUES('http://127.0.0.1:37317/','',0,'{"parts": true, "problem": null, "warnings": [], "attachments": {}, "digest": "4cc47df0424aef48a5ecaa5dff9f1125", "stamp": {"If-None-Match": "\"3eb46ba4b5aa\""}, "fingerprint": "b1fa161503459cb15e85104df05fd5a9", "url": "http://127.0.0.1:37317/", "moved": null, "links": ["http://127.0.0.1:37317/plans", "http://127.0.0.1:37317/gone"], "page": {"title": "Home", "size": 22, "sketch": "019b85cdaa2b4673", "text": null, "canonical": null, "refresh": null, "api_spec": null, "shell": false, "maybe_shell": false, "login_form": false, "challenge": false, "catch_all": false}, "noindex": false, "is_sitemap": false}');
CREATE TABLE runs (
        number INTEGER PRIMARY KEY, started TEXT NOT NULL, finished TEXT NOT NULL, summary TEXT NOT NULL
    );
INSERT INTO "runs" VALUES(1,'2026-12-26T09:01:37+00:00','2026-12-26T09:01:38+00:00','{"outcomes": {"loaded": 2, "missing": 1}, "added": 2, "updated": 0, "removed": 0, "held": [], "advice": [], "boilerplate": {}, "dry_run": false}');
INSERT INTO "runs" VALUES(2,'2026-12-26T09:01:38+00:00','2026-12-26T09:01:38+00:00','{"outcomes": {"unchanged": 1, "missing": 1, "failed": 1}, "added": 0, "updated": 0, "removed": 0, "held": [], "advice": [], "boilerplate": {}, "dry_run": false}');
CREATE TABLE sources (root TEXT NOT NULL, rules TEXT NOT NULL);
INSERT INTO "sources" VALUES('http://127.0.0.1:37317/','{"kind": "web", "scope": ["http://127.0.0.1:37317/"], "scope_is_given": false, "include": [], "exclude": [], "depth": null, "robots": {"http://127.0.0.1:37317": ""}}');
CREATE TABLE visits (input TEXT PRIMARY KEY, signature TEXT NOT NULL, unapplied_since REAL);
INSERT INTO "visits" VALUES('http://127.0.0.1:37317/plans','9b290d2ae5678d652d96ad8f526597e5',NULL);
INSERT INTO "visits" VALUES('http://127.0.0.1:37317/','9b290d2ae5678d652d96ad8f526597e5',NULL);
CREATE INDEX documents_by_input ON documents (input, place, id, version);
CREATE INDEX known_by_root ON known (root, input);
CREATE INDEX known_by_finder ON known (found_on);
COMMIT;
