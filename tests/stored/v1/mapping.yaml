penstock_mapping: 1
paths: {'C:\ETL': /srv/etl}
