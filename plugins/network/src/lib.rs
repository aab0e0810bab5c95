//! Penstock's HTTP, FTP, S3, Azure and SMTP connections.

mod azure;
mod client;
mod ftp;
mod http;
mod s3;
mod server;
mod smtp;
mod tls;
mod transfer;

penstock_sdk::export_plugin!(http::Http, smtp::Smtp, ftp::Ftp, s3::S3, azure::AzureBlob);
