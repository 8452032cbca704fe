PRAGMA foreign_keys = ON;
CREATE TABLE ward(id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, beds INT CHECK (beds > 0));
CREATE TABLE dose(id INTEGER PRIMARY KEY AUTOINCREMENT, ward INT REFERENCES ward ON DELETE CASCADE,
                  drug TEXT NOT NULL, amount REAL, given TEXT, note BLOB);
CREATE TABLE audit(dose INT, change TEXT, PRIMARY KEY (dose, change)) WITHOUT ROWID;
CREATE INDEX by_drug ON dose(drug, amount DESC);
CREATE INDEX large ON dose(ward) WHERE amount > 50;
CREATE VIEW totals AS SELECT ward, drug, sum(amount) AS total, count(*) AS doses FROM dose GROUP BY 1, 2;
CREATE TRIGGER logged AFTER UPDATE OF amount ON dose WHEN new.amount <> old.amount BEGIN
  INSERT OR REPLACE INTO audit VALUES (new.id, printf('%.2f to %.2f', old.amount, new.amount));
END;
BEGIN;
WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 40)
  INSERT INTO ward SELECT i, 'Ward ' || char(64 + i % 26) || i, 1 + i % 9 FROM n;
WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
  INSERT INTO dose(ward, drug, amount, given, note)
  SELECT 1 + i * 7 % 40, 'drug' || (i * 31 % 97), nullif(i * 13 % 101, 0) * 0.75,
         datetime('2026-01-01', '+' || i || ' minutes'), iif(i % 50, NULL, zeroblob(i % 7000)) FROM n;
COMMIT;
ANALYZE;
SELECT w.name, t.drug, t.total FROM ward w JOIN totals t ON t.ward = w.id WHERE t.doses > 4 ORDER BY 3 DESC, 1, 2 LIMIT 20;
SELECT drug, avg(amount), max(given) FROM dose WHERE drug LIKE 'drug1%' OR amount BETWEEN 10 AND 12 GROUP BY drug HAVING count(*) > 3;
SELECT id, rank() OVER (PARTITION BY ward ORDER BY amount), sum(amount) OVER (ORDER BY id ROWS 3 PRECEDING) FROM dose WHERE id < 2000;
SELECT name FROM ward w WHERE EXISTS (SELECT 1 FROM dose WHERE ward = w.id AND amount > 74) AND id NOT IN (3, 5, 8);
SELECT w.id, count(d.id) FROM ward w LEFT JOIN dose d ON d.ward = w.id AND d.note IS NOT NULL GROUP BY w.id;
SELECT drug FROM dose WHERE ward = 1 INTERSECT SELECT drug FROM dose WHERE ward = 2 EXCEPT SELECT 'drug5' ORDER BY 1;
SELECT DISTINCT strftime('%Y-%m-%d', given), CASE WHEN amount IS NULL THEN 'none' WHEN amount < 20 THEN 'low' ELSE 'high' END FROM dose;
SELECT json_group_object(name, json_array(id, beds)) -> '$."Ward B2"[1]', group_concat(upper(substr(name, 6)), ';') FROM ward;
SELECT key, value FROM json_each('{"a": [1, 2.5, null], "b": {"c": "\u00e9"}}');
SELECT hex(note), length(note), replace(trim(drug, 'd'), 'ug', '-'), CAST(amount AS INT) % 7 FROM dose WHERE drug GLOB '*9[0-3]' AND id < 900;
SAVEPOINT trial;
UPDATE dose SET amount = amount * 2 WHERE id % 11 = 0;
ROLLBACK TO trial;
UPDATE dose SET amount = round(amount + 0.5, 1) WHERE ward IN (SELECT id FROM ward WHERE beds > 6);
INSERT INTO ward VALUES (1, 'ward a1', 3) ON CONFLICT DO UPDATE SET beds = beds + excluded.beds RETURNING beds;
DELETE FROM ward WHERE id > 30;
RELEASE trial;
ALTER TABLE dose ADD COLUMN checked INT DEFAULT 0;
ALTER TABLE audit RENAME TO history;
DROP INDEX large;
SELECT count(*), total(amount) FROM dose;
PRAGMA integrity_check;
