//! Finds the driver manager and its functions.

use std::ffi::{OsString, c_void};
use std::sync::OnceLock;

use libloading::Library;
use penstock_sdk::{Error, Result};

/// An `SQLHANDLE`, which is only ever handed back to the driver manager.
pub type Raw = usize;
pub type Pointer = *mut c_void;
type Text = *const u16;

const OVERRIDE: &str = "PENSTOCK_ODBC_LIBRARY";

/// On Unix these are unixODBC's names. iODBC will not do: its characters have four bytes.
const NAMES: &[&str] = if cfg!(windows) {
    &["odbc32.dll"]
} else if cfg!(target_os = "macos") {
    &["libodbc.2.dylib", "/opt/homebrew/lib/libodbc.2.dylib"]
} else {
    &["libodbc.so.2", "libodbc.so.1", "libodbc.so"]
};

macro_rules! functions {
    ($($field:ident = $symbol:literal ($($argument:ty),*);)*) => {
        pub struct Api {
            $(pub $field: unsafe extern "system" fn($($argument),*) -> i16,)*
            _library: Library,
        }

        impl Api {
            fn load(name: &OsString) -> Result<Self, libloading::Error> {
                // SAFETY: loading runs the library's initialisers, and a driver manager's ask nothing of the caller.
                let library = unsafe { Library::new(name) }?;
                Ok(Self {
                    // SAFETY: each signature is ODBC 3's, and the library is kept for as long as the pointers are.
                    $($field: *unsafe { library.get($symbol) }?,)*
                    _library: library,
                })
            }
        }
    };
}

functions! {
    alloc_handle = b"SQLAllocHandle"(i16, Raw, *mut Raw);
    free_handle = b"SQLFreeHandle"(i16, Raw);
    get_diag_rec = b"SQLGetDiagRecW"(i16, Raw, i16, *mut u16, *mut i32, *mut u16, i16, *mut i16);
    set_env_attr = b"SQLSetEnvAttr"(Raw, i32, usize, i32);
    drivers = b"SQLDriversW"(Raw, u16, *mut u16, i16, *mut i16, *mut u16, i16, *mut i16);
    data_sources = b"SQLDataSourcesW"(Raw, u16, *mut u16, i16, *mut i16, *mut u16, i16, *mut i16);
    set_connect_attr = b"SQLSetConnectAttrW"(Raw, i32, usize, i32);
    get_connect_attr = b"SQLGetConnectAttrW"(Raw, i32, Pointer, i32, *mut i32);
    driver_connect = b"SQLDriverConnectW"(Raw, Raw, Text, i16, *mut u16, i16, *mut i16, u16);
    get_info = b"SQLGetInfoW"(Raw, u16, Pointer, i16, *mut i16);
    native_sql = b"SQLNativeSqlW"(Raw, Text, i32, *mut u16, i32, *mut i32);
    end_tran = b"SQLEndTran"(i16, Raw, i16);
    disconnect = b"SQLDisconnect"(Raw);
    set_stmt_attr = b"SQLSetStmtAttrW"(Raw, i32, usize, i32);
    prepare = b"SQLPrepareW"(Raw, Text, i32);
    execute = b"SQLExecute"(Raw);
    exec_direct = b"SQLExecDirectW"(Raw, Text, i32);
    cancel = b"SQLCancel"(Raw);
    bind_parameter = b"SQLBindParameter"(Raw, u16, i16, i16, i16, usize, i16, Pointer, isize, *mut isize);
    row_count = b"SQLRowCount"(Raw, *mut isize);
    num_result_cols = b"SQLNumResultCols"(Raw, *mut i16);
    describe_col = b"SQLDescribeColW"(Raw, u16, *mut u16, i16, *mut i16, *mut i16, *mut usize, *mut i16, *mut i16);
    col_attribute = b"SQLColAttributeW"(Raw, u16, u16, Pointer, i16, *mut i16, *mut isize);
    bind_col = b"SQLBindCol"(Raw, u16, i16, Pointer, isize, *mut isize);
    fetch = b"SQLFetch"(Raw);
    get_data = b"SQLGetData"(Raw, u16, i16, Pointer, isize, *mut isize);
    more_results = b"SQLMoreResults"(Raw);
    free_stmt = b"SQLFreeStmt"(Raw, u16);
    tables = b"SQLTablesW"(Raw, Text, i16, Text, i16, Text, i16, Text, i16);
    columns = b"SQLColumnsW"(Raw, Text, i16, Text, i16, Text, i16, Text, i16);
    primary_keys = b"SQLPrimaryKeysW"(Raw, Text, i16, Text, i16, Text, i16);
}

impl Api {
    /// It is never unloaded: drivers leave threads and exit handlers behind.
    pub fn get() -> Result<&'static Self> {
        static LOADED: OnceLock<Result<Api>> = OnceLock::new();
        LOADED.get_or_init(Self::find).as_ref().map_err(Clone::clone)
    }

    fn find() -> Result<Self> {
        let chosen = std::env::var_os(OVERRIDE).filter(|name| !name.is_empty());
        let names = chosen.map_or_else(|| NAMES.iter().map(OsString::from).collect(), |name| vec![name]);
        let first = Self::load(&names[0]);
        first.or_else(|error| names[1..].iter().find_map(|name| Self::load(name).ok()).ok_or(error)).map_err(|error| {
            Error::new("odbc.library", format!("the ODBC driver manager cannot be loaded: {error}")).help(format!(
                "install unixODBC (`apt install unixodbc`, `dnf install unixODBC` or `brew install unixodbc`) and \
                 the database's ODBC driver; {OVERRIDE} names a library that is somewhere else"
            ))
        })
    }
}
