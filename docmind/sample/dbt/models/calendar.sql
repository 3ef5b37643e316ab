select date '2023-12-01' + n as day from generate_series(0, 851) as n
