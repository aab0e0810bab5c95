penstock: 1
name: example
tasks:
  load:
    flow:
      read:
        use: @@component@@
        with: {path: app.ini}
      save:
        use: flat-file-destination
        from: read
        with: {path: settings.out.csv}
