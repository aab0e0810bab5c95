penstock: 1
name: example
tasks:
  example:
    flow:
      read:
        use: @@component@@
        with: {path: settings.txt}
      show:
        use: flat-file-destination
        from: read
        with: {path: "-"}
