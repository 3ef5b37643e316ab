# `dbt parse` connects to nothing, so only the names of the database and the schema matter.
coffee_shop:
  target: sample
  outputs:
    sample:
      type: postgres
      host: localhost
      port: 5432
      user: dbt
      password: ""
      dbname: sample
      schema: public
