select id, name, category, price from {{ source('shop', 'products') }}
