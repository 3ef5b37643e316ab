select id, name, city, joined_on from {{ source('shop', 'customers') }}
