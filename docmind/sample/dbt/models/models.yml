# The sample database holds the built models. It leaves out the raw tables.
sources:
  - name: shop
    schema: raw
    tables:
      - name: customers
      - name: orders
      - name: products

models:
  - name: orders
    description: One row for each order, whatever became of it.
    columns:
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: ref('customers'), field: id}
      - name: product_id
        data_tests:
          - relationships:
              arguments: {to: ref('products'), field: id}
      - name: status
        description: Only a delivered order earns revenue.
        data_tests:
          - accepted_values:
              arguments: {values: [delivered, returned, cancelled]}

  - name: customers
    description: The businesses that buy from the shop.

  - name: products
    columns:
      - name: category
        data_tests:
          - accepted_values:
              arguments: {values: [Beans, Accessories, Equipment]}
      - name: price
        description: Of one unit, in CNY.

  - name: calendar
    description: One row for each day.
    time_spine:
      standard_granularity_column: day
    columns:
      - name: day
        granularity: day
