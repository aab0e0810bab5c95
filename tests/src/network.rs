//! The HTTP, SMTP, FTP, S3 and Azure connections, against real servers on loopback.

pub mod azure;
mod ftp;
mod http;
mod s3;
mod site;
mod smtp;
