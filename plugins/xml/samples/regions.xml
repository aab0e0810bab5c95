<regions><region code="north">North Sea</region><region code="south">South Coast</region></regions>
