<orders><order id="1"><line/><line/></order><order id="2"/><order id="3"><line/></order><order id="4"/></orders>
