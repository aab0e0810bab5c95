# The point-of-sale example's flow with files for destinations, where the plugins have a larger share of the time.
penstock: 1
parameters:
  data: {type: string}
  out: {type: string}
tasks:
  load:
    flow:
      read:
        use: example/pos-log-source
        with:
          path: {expr: '@data + "/*.tlog"'}
          templates:
            "00": [H2, H4, H4, H10]
            "01": [H2, H12, H8]
            "02": [H2, H10, H6, H2]
            "99-Data": [H2, A4, A99]
      split: {use: example/pos-split, from: read, with: {store: 1, ini: {expr: '@data + "/layout.ini"'}}}
      items: {use: flat-file-destination, from: split.Item, with: {path: {expr: '@out + ".items"'}}}
      discounts: {use: flat-file-destination, from: split.Discount, with: {path: {expr: '@out + ".discounts"'}}}
      data: {use: flat-file-destination, from: split.Data, with: {path: {expr: '@out + ".data"'}}}
