//! One small component of each kind that moves no rows. Each file stands alone.

mod canned_http;
mod periods;
mod tap_log;
mod wait_for;

penstock_sdk::export_plugin!(wait_for::WaitFor, periods::Periods, tap_log::TapLog, canned_http::CannedHttp);
