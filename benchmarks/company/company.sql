-- A made-up software company, from January 2024 to March 2026. The mess is deliberate, and no
-- column has a comment: the conventions are in docmind.toml and knowledge.toml alone.

-- A number from 0 to n - 1. A hash, unlike random(), gives the same data on every server.
CREATE FUNCTION pg_temp.draw(seed text, id bigint, n int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(seed || id), 7))::bit(28)::int % n;

CREATE TABLE accounts (
    id int PRIMARY KEY, name text NOT NULL, domain text NOT NULL, country text NOT NULL,
    tier smallint NOT NULL, mrr numeric, is_test boolean,
    created_at timestamp NOT NULL, deleted_at timestamp
);
INSERT INTO accounts
SELECT id, name,
    lower(replace(name, ' ', ''))
        || CASE WHEN early AND pg_temp.draw('qa', id, 7) = 0 THEN '.qa.example' ELSE '.example' END,
    (ARRAY['US', 'US', 'US', 'US', 'CA', 'GB', 'UK', 'DE', 'FR', 'JP'])[1 + pg_temp.draw('country', id, 10)],
    (ARRAY[1, 1, 1, 2, 2, 3])[1 + pg_temp.draw('tier', id, 6)],
    50 + pg_temp.draw('mrr', id, 900),
    CASE WHEN NOT early THEN pg_temp.draw('test', id, 8) = 0 END,
    created,
    CASE WHEN pg_temp.draw('deleted', id, 12) = 0 THEN created + interval '100 days' END
FROM generate_series(1, 300) id,
LATERAL (SELECT
    (ARRAY['Alder', 'Basalt', 'Cobalt', 'Dune', 'Ember', 'Fjord', 'Garnet', 'Harbor', 'Indigo', 'Juniper',
           'Kelp', 'Lumen', 'Maple', 'Nimbus', 'Onyx', 'Prairie', 'Quartz', 'Reed', 'Slate', 'Tundra'])[1 + id % 20]
        || ' ' || (ARRAY['Labs', 'Freight', 'Foods', 'Health', 'Media', 'Energy', 'Retail', 'Studio',
           'Farms', 'Motors', 'Travel', 'Capital', 'Textiles', 'Marine', 'Optics'])[1 + (id - 1) / 20] AS name,
    timestamp '2024-01-02' + id * interval '54 hours' + pg_temp.draw('created', id, 1440) * interval '1 minute' AS created,
    id <= 110 AS early) drawn;

CREATE TABLE plans (id int PRIMARY KEY, name text NOT NULL, list_price int NOT NULL);
INSERT INTO plans VALUES (1, 'Starter', 1900), (2, 'Team', 3900), (3, 'Business', 6900), (4, 'Scale', 9900);

CREATE TABLE subscriptions (
    id serial PRIMARY KEY, account_id int NOT NULL REFERENCES accounts, plan_id int NOT NULL REFERENCES plans,
    kind char NOT NULL, seats int NOT NULL, term int NOT NULL, price int NOT NULL, discount int NOT NULL,
    started_on date NOT NULL, ended_on date, end_code smallint
);
-- An account has a trial, then perhaps a subscription, and then perhaps one on the next plan up.
INSERT INTO subscriptions (account_id, plan_id, kind, seats, term, price, discount, started_on, ended_on, end_code)
SELECT a.id, step.plan, step.kind, seats, term, list_price * seats * term,
    (ARRAY[0, 0, 500, 1000, 2000])[1 + pg_temp.draw('discount', a.id, 5)], step.started, step.ended, step.code
FROM accounts a,
LATERAL (SELECT
    created_at::date + 14 AS since, created_at::date + 74 + pg_temp.draw('lasts', a.id, 700) AS until,
    1 + pg_temp.draw('plan', a.id, 3) AS plan, pg_temp.draw('fate', a.id, 10) AS fate,
    tier * tier * 4 + pg_temp.draw('seats', a.id, 17) AS seats,
    CASE WHEN pg_temp.draw('term', a.id, 4) = 0 THEN 12 ELSE 1 END AS term,
    CASE WHEN pg_temp.draw('free', a.id, 11) = 0 THEN 'C' ELSE 'P' END AS kind) d,
LATERAL (SELECT fate BETWEEN 2 AND 7 AND until < '2026-04-01' AS ends) e,
LATERAL (VALUES
    (true, 'T', plan, created_at::date, since, 0),
    (fate > 1, kind, plan, since, CASE WHEN ends THEN until END,
        CASE WHEN ends THEN (ARRAY[1, 1, 2, 3, 3, 3])[fate - 1] END),
    (ends AND fate > 4, kind, plan + 1, until, NULL, NULL)) step (happens, kind, plan, started, ended, code)
JOIN plans ON plans.id = step.plan
WHERE happens ORDER BY a.id, step.started;

CREATE TABLE fx_rates (currency text, kind text, usd numeric NOT NULL, PRIMARY KEY (currency, kind));
INSERT INTO fx_rates VALUES
    ('USD', 'spot', 1), ('EUR', 'spot', 1.16), ('GBP', 'spot', 1.33), ('JPY', 'spot', 0.0064),
    ('USD', 'plan', 1), ('EUR', 'plan', 1.08), ('GBP', 'plan', 1.25), ('JPY', 'plan', 0.007);

CREATE TABLE invoices (
    id serial PRIMARY KEY, account_id int NOT NULL REFERENCES accounts, currency text NOT NULL,
    total bigint NOT NULL, tax bigint NOT NULL, status smallint NOT NULL,
    issued_at timestamp NOT NULL, due_on date NOT NULL, paid_at timestamp, deleted_at timestamp
);
INSERT INTO invoices (account_id, currency, total, tax, status, issued_at, due_on, paid_at, deleted_at)
SELECT a.id, currency, net + round(net * vat), round(net * vat), status, issued, issued::date + 30,
    CASE WHEN status = 3 THEN issued + pg_temp.draw('paid', key, 45 * 24) * interval '1 hour' END,
    CASE WHEN pg_temp.draw('removed', key, 22) = 0 THEN issued + interval '2 days' END
FROM subscriptions s JOIN accounts a ON a.id = s.account_id
JOIN (VALUES ('US', 'USD', 0), ('CA', 'USD', 0.05), ('GB', 'GBP', 0.2), ('UK', 'GBP', 0.2), ('DE', 'EUR', 0.19),
    ('FR', 'EUR', 0.2), ('JP', 'JPY', 0.1)) billing (country, currency, vat) USING (country)
JOIN (SELECT currency, usd FROM fx_rates WHERE kind = 'plan') rate USING (currency),
generate_series(0, 27, term) months,
LATERAL (SELECT s.id * 100 + months AS key) k,
LATERAL (SELECT
    -- Many go out soon after midnight UTC on the 1st, which is still last month in New York.
    CASE WHEN a.id % 3 = 0 THEN date_trunc('month', started_on::timestamp) + interval '1 month 2 hours'
        ELSE started_on + interval '15 hours' END + months * interval '1 month' AS issued,
    round(price * (1 - discount / 10000.0) / usd / CASE currency WHEN 'JPY' THEN 100 ELSE 1 END) AS net,
    coalesce((ARRAY[1, 2, 2, 4, 5])[1 + pg_temp.draw('status', key, 22)], 3) AS status) d
WHERE s.kind = 'P' AND issued < coalesce(ended_on, '2026-04-01') ORDER BY issued, key;

CREATE TABLE refunds (
    id serial PRIMARY KEY, invoice_id int NOT NULL REFERENCES invoices,
    amount bigint NOT NULL, state smallint NOT NULL, created_at timestamp NOT NULL
);
INSERT INTO refunds (invoice_id, amount, state, created_at)
SELECT id, (total - tax) / (1 + pg_temp.draw('part', id, 4)),
    (ARRAY[0, 1, 2, 2, 2])[1 + pg_temp.draw('state', id, 5)],
    paid_at + (1 + pg_temp.draw('refunded', id, 40)) * interval '1 day'
FROM invoices WHERE status = 3 AND deleted_at IS NULL AND pg_temp.draw('refund', id, 9) = 0 ORDER BY id;

-- The trap: it has the obvious name, and sums every invoice in whatever currency.
CREATE TABLE monthly_revenue AS
SELECT date_trunc('month', issued_at)::date AS month, round(sum(total) / 100.0, 2) AS revenue_usd,
    count(DISTINCT account_id) AS customers
FROM invoices GROUP BY 1 ORDER BY 1;

CREATE TABLE users (
    id serial PRIMARY KEY, account_id int NOT NULL REFERENCES accounts, role smallint NOT NULL, deleted_at timestamp
);
INSERT INTO users (account_id, role, deleted_at)
SELECT id, CASE WHEN n = 1 THEN 1 WHEN pg_temp.draw('staff', id * 10 + n, 6) = 0 THEN 9 ELSE 2 END,
    CASE WHEN pg_temp.draw('left', id * 10 + n, 10) = 0 THEN created_at + interval '60 days' END
FROM accounts, generate_series(1, 2 + pg_temp.draw('users', id, 5)) n ORDER BY id, n;

CREATE TABLE events (id serial PRIMARY KEY, user_id int NOT NULL REFERENCES users, type smallint NOT NULL, ts bigint NOT NULL);
INSERT INTO events (user_id, type, ts)
SELECT u.id, (ARRAY[1, 1, 2, 2, 2, 3, 3, 4])[1 + pg_temp.draw('type', u.id * 100 + n, 8)], extract(epoch FROM at) * 1000
FROM users u JOIN accounts a ON a.id = u.account_id, generate_series(1, 12) n,
LATERAL (SELECT timestamp '2025-10-01' + pg_temp.draw('at', u.id * 100 + n, 182 * 86400) * interval '1 second' AS at) d
WHERE at > a.created_at ORDER BY at, u.id;

CREATE TABLE tickets (
    id int PRIMARY KEY, account_id int NOT NULL REFERENCES accounts, queue text NOT NULL,
    priority smallint NOT NULL, status smallint NOT NULL, parent_id int, csat smallint NOT NULL,
    opened_at timestamp NOT NULL, first_response_at timestamp NOT NULL, agent_response_at timestamp
);
INSERT INTO tickets
SELECT id, 1 + pg_temp.draw('asker', id, least(300, 140 + id / 8)),
    (ARRAY['Billing', 'Technical', 'Technical', 'Onboarding'])[1 + pg_temp.draw('queue', id, 4)],
    priority, coalesce((ARRAY[1, 2, 7])[1 + pg_temp.draw('ticket', id, 12)], 3),
    CASE WHEN id > 1 AND pg_temp.draw('twice', id, 9) = 0 THEN id - 1 END,
    (ARRAY[0, 0, 0, 0, 1, 2, 3, 4, 4, 5, 5, 5])[1 + pg_temp.draw('csat', id, 12)],
    opened, opened + interval '20 seconds',
    CASE WHEN pg_temp.draw('ignored', id, 20) > 0
        THEN opened + (5.5 + pg_temp.draw('reply', id, CASE priority WHEN 4 THEN 170 ELSE 1900 END)) * interval '1 minute' END
FROM generate_series(1, 1500) id,
LATERAL (SELECT 1 + pg_temp.draw('priority', id, 4) AS priority,
    timestamp '2025-01-01' + (id * 435 + pg_temp.draw('opened', id, 400)) * interval '1 minute' AS opened) d;

CREATE TABLE deals (
    id int PRIMARY KEY, account_id int NOT NULL REFERENCES accounts, channel text NOT NULL, type char NOT NULL,
    stage smallint NOT NULL, amount int NOT NULL, years smallint NOT NULL, close_date date NOT NULL
);
INSERT INTO deals
SELECT id, 1 + pg_temp.draw('buyer', id, 300),
    (ARRAY['Inbound', 'Outbound', 'Partner'])[1 + pg_temp.draw('channel', id, 3)],
    (ARRAY['N', 'N', 'X', 'R'])[1 + pg_temp.draw('deal', id, 4)],
    (ARRAY[10, 30, 50, 60, 60, 60, 70, 70, 80])[1 + pg_temp.draw('stage', id, 9)],
    (3000 + 100 * pg_temp.draw('amount', id, 400)) * years, years,
    date '2024-06-01' + pg_temp.draw('close', id, 660)
FROM generate_series(1, 500) id, LATERAL (SELECT 1 + pg_temp.draw('years', id, 3) AS years) d;
