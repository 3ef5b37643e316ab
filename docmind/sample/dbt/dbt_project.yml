name: coffee_shop
profile: coffee_shop
flags:
  send_anonymous_usage_stats: false
models:
  coffee_shop:
    +materialized: table
