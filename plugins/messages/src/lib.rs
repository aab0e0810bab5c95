//! Penstock's HTTP and mail tasks.

mod content;
mod http;
mod mail;
mod property;

penstock_sdk::export_plugin!(http::HttpRequest, http::HttpDownload, mail::SendMail);
