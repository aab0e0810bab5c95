create table if not exists dim_product (
  product_key integer primary key,
  product     text not null unique,
  name        text not null
);

create table if not exists dim_customer (
  customer_key integer primary key,
  customer     text not null,
  name         text,
  city         text,
  inferred     boolean not null,
  valid_from   date not null default '1900-01-01',
  valid_to     date not null default '9999-12-31'
);
create index if not exists customer_versions on dim_customer (customer);

create table if not exists fact_sales (
  sale         bigint primary key,
  day          date not null,
  customer_key integer not null references dim_customer,
  product_key  integer not null references dim_product,
  amount       decimal(9,2) not null
);
