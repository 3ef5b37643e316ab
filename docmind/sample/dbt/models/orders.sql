select
    orders.id,
    orders.customer_id,
    orders.product_id,
    orders.quantity,
    orders.quantity * products.price as total,
    orders.status,
    orders.ordered_on
from {{ source('shop', 'orders') }} as orders
join {{ ref('products') }} as products on products.id = orders.product_id
