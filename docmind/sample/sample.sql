-- The sample data. Load it into an empty database; every load gives the same rows.
CREATE TABLE sales_data (
    id serial PRIMARY KEY,
    product_name varchar(100),
    region varchar(50),
    amount numeric(10, 2),
    sale_date date
);
COMMENT ON COLUMN sales_data.product_name IS '产品名称';
COMMENT ON COLUMN sales_data.region IS '销售区域';
COMMENT ON COLUMN sales_data.amount IS '销售金额';
COMMENT ON COLUMN sales_data.sale_date IS '销售日期';
INSERT INTO sales_data (product_name, region, amount, sale_date) VALUES
    ('智能助手', '华北', 1200.00, '2026-01-12'),
    ('智能助手', '华南', 1500.00, '2026-02-08'),
    ('智能助手', '华东', 1800.00, '2026-03-10'),
    ('云存储', '华北', 450.50, '2026-01-20'),
    ('云存储', '华东', 620.00, '2026-02-14'),
    ('云存储', '华南', 380.25, '2026-03-02'),
    ('数据中台', '华南', 1100.00, '2026-01-28'),
    ('数据中台', '华东', 1350.00, '2026-02-22'),
    ('数据中台', '华北', 900.00, '2026-03-15'),
    ('数据中台', '华东', 1600.00, '2026-03-28');

-- A web shop, made up, that has nothing to do with sales_data.
CREATE TYPE order_status AS ENUM ('delivered', 'returned', 'cancelled');

CREATE TABLE customers (
    id int PRIMARY KEY,
    name text NOT NULL,
    city text NOT NULL,
    joined_on date NOT NULL
);
COMMENT ON TABLE customers IS 'Coffee shop customers';

CREATE TABLE products (
    id int PRIMARY KEY,
    name text NOT NULL,
    category text NOT NULL,
    price numeric(8, 2) NOT NULL
);
COMMENT ON TABLE products IS 'What the coffee shop offers';

CREATE TABLE orders (
    id int PRIMARY KEY,
    customer_id int NOT NULL REFERENCES customers,
    product_id int NOT NULL REFERENCES products,
    quantity int NOT NULL,
    total numeric(10, 2) NOT NULL,
    status order_status NOT NULL,
    ordered_on date NOT NULL
);
COMMENT ON TABLE orders IS 'Coffee shop orders';
COMMENT ON COLUMN orders.total IS 'quantity * price, in CNY';

-- A number in [0, 1) that depends on its arguments alone, on every version of PostgreSQL.
CREATE FUNCTION pg_temp.dice(purpose text, n int) RETURNS numeric LANGUAGE sql IMMUTABLE
    RETURN ('x' || left(encode(sha256(convert_to(purpose || n, 'UTF8')), 'hex'), 7))::bit(28)::int
        / 268435456.0;

INSERT INTO products VALUES
    (1, 'House Blend', 'Beans', 68.00),
    (2, 'Yunnan Single Origin', 'Beans', 98.00),
    (3, 'Paper Filters', 'Accessories', 25.00),
    (4, 'Espresso Roast', 'Beans', 78.00),
    (5, 'Travel Mug', 'Accessories', 89.00),
    (6, 'French Press', 'Equipment', 159.00),
    (7, 'Pour-over Kettle', 'Equipment', 239.00),
    (8, 'Hand Grinder', 'Equipment', 329.00);

-- One joins every ten days or so.
INSERT INTO customers
SELECT
    n + 1,
    (ARRAY['Amber', 'Birch', 'Cedar', 'Harbor', 'Lotus', 'Maple', 'Orchid', 'Pine', 'River',
           'Willow'])[n % 10 + 1]
        || ' ' || (ARRAY['Cafe', 'Books', 'Studio', 'Hotel', 'Bakery', 'Labs'])[n / 10 + 1],
    (ARRAY['Shanghai', 'Beijing', 'Shenzhen', 'Chengdu', 'Hangzhou'])
        [1 + floor(5 * pg_temp.dice('city', n) ^ 1.5)],
    date '2023-12-01' + n * 10
FROM generate_series(0, 59) AS n;

-- Two years in which orders grow month by month, with a peak each November. The grinder is returned
-- far more often than anything else.
WITH days AS (
    SELECT date '2024-04-01' + n AS day, n FROM generate_series(0, 729) AS n
), placed AS (
    SELECT row_number() OVER (ORDER BY day)::int AS id, day
    FROM days, generate_series(
        1,
        floor(
            (1.5 + n / 200.0) * CASE extract(month FROM day) WHEN 11 THEN 1.8 ELSE 1 END
            + pg_temp.dice('count', n)
        )::int
    )
), drawn AS (
    SELECT
        id,
        day,
        1 + floor(
            pg_temp.dice('customer', id) * (SELECT count(*) FROM customers WHERE joined_on <= day)
        ) AS customer_id,
        1 + floor(8 * pg_temp.dice('product', id) ^ 1.5) AS product_id,
        1 + floor(4 * pg_temp.dice('quantity', id) ^ 2) AS quantity,
        pg_temp.dice('status', id) AS luck
    FROM placed
)
INSERT INTO orders
SELECT
    drawn.id,
    customer_id,
    product_id,
    quantity,
    quantity * price,
    CASE
        WHEN luck < 0.04 THEN 'cancelled'
        WHEN luck < CASE name WHEN 'Hand Grinder' THEN 0.26 ELSE 0.07 END THEN 'returned'
        ELSE 'delivered'
    END::order_status,
    day
FROM drawn JOIN products ON products.id = product_id
ORDER BY drawn.id;

-- From March, most visits that came from search on a phone are gone, for "Why did visits fall?".
CREATE TABLE website_visits (
    id int PRIMARY KEY,
    visited_on date NOT NULL,
    channel text NOT NULL,
    device text NOT NULL,
    landing_page text NOT NULL
);
COMMENT ON TABLE website_visits IS 'Visits to the coffee shop''s website';

WITH drawn AS (
    SELECT
        n + 1 AS id,
        date '2026-01-01' + n / 50 AS day,
        (ARRAY['Direct', 'Direct', 'Direct', 'Direct', 'Search', 'Search', 'Search', 'Social',
               'Social', 'Newsletter'])[1 + get_byte(bytes, 0) % 10] AS channel,
        CASE WHEN get_byte(bytes, 1) < 180 THEN 'Phone' ELSE 'Desktop' END AS device,
        (ARRAY['Home', 'Home', 'Beans', 'Equipment'])[1 + get_byte(bytes, 2) % 4] AS landing_page,
        get_byte(bytes, 3) AS luck
    FROM generate_series(0, 4499) AS n, sha256(convert_to('visits' || n, 'UTF8')) AS bytes
)
INSERT INTO website_visits
SELECT id, day, channel, device, landing_page
FROM drawn
WHERE NOT (day >= date '2026-03-01' AND channel = 'Search' AND device = 'Phone' AND luck < 240);

-- The time spine of the dbt project, with which a metric is compared with an earlier month.
CREATE VIEW calendar AS SELECT date '2023-12-01' + n AS day FROM generate_series(0, 851) AS n;

DROP FUNCTION pg_temp.dice;
ANALYZE sales_data, customers, products, orders, website_visits;
