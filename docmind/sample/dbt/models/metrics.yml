semantic_models:
  - name: orders
    model: ref('orders')
    primary_entity: order
    defaults: {agg_time_dimension: ordered_on}
    entities:
      - {name: customer, type: foreign, expr: customer_id}
      - {name: product, type: foreign, expr: product_id}
    dimensions:
      - {name: ordered_on, type: time, type_params: {time_granularity: day}}
      - {name: status, type: categorical}
    measures:
      - {name: order_total, agg: sum, expr: total}
      - {name: order_rows, agg: sum, expr: "1"}
      - {name: buyers, agg: count_distinct, expr: customer_id}

  - name: customers
    model: ref('customers')
    entities:
      - {name: customer, type: primary, expr: id}
    dimensions:
      - {name: name, type: categorical}
      - {name: city, type: categorical}

  - name: products
    model: ref('products')
    entities:
      - {name: product, type: primary, expr: id}
    dimensions:
      - {name: name, type: categorical}
      - {name: category, type: categorical}

metrics:
  - name: order_count
    label: Orders
    description: Coffee shop orders of any status.
    type: simple
    type_params: {measure: order_rows}

  - name: order_value
    label: Order value
    description: The value of coffee shop orders of any status, in CNY.
    type: simple
    type_params: {measure: order_total}
    config: {meta: {format: "currency:CNY"}}

  - name: active_customers
    label: Active customers
    description: Customers who placed an order.
    type: simple
    type_params: {measure: buyers}

  - name: revenue
    label: Revenue
    description: The value of delivered coffee shop orders, in CNY.
    type: simple
    type_params: {measure: order_total}
    filter: "{{ Dimension('order__status') }} = 'delivered'"
    config: {meta: {format: "currency:CNY"}}

  - name: returned_orders
    label: Returned orders
    description: Orders that were sent back.
    type: simple
    type_params: {measure: order_rows}
    filter: "{{ Dimension('order__status') }} = 'returned'"

  - name: return_rate
    label: Return rate
    description: Returned orders as a share of all orders.
    type: ratio
    type_params: {numerator: returned_orders, denominator: order_count}
    config: {meta: {format: percent}}

  - name: lost_revenue
    label: Lost revenue
    description: The value of returned and cancelled orders, in CNY.
    type: derived
    type_params:
      expr: coalesce(order_value, 0) - coalesce(revenue, 0)
      metrics: [order_value, revenue]
    config: {meta: {format: "currency:CNY"}}

  - name: revenue_growth
    label: Revenue growth
    description: The change in revenue on the month before. Group it by metric_time__month.
    type: derived
    type_params:
      expr: revenue / nullif(revenue_before, 0) - 1
      metrics:
        - name: revenue
        - {name: revenue, offset_window: 1 month, alias: revenue_before}
    config: {meta: {format: percent}}
