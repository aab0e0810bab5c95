//! The HTTP, SMTP, FTP and S3 connections, against real servers on loopback.

mod ftp;
mod http;
mod s3;
mod site;
mod smtp;
