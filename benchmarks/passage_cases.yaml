# Model-written drafts and comments. A comment counts as followed when the new draft matches `has`, does not match
# `lacks`, and with `shorter` has fewer words. The prompt was tuned on `tuning` alone.
tuning:
  - draft: "Hello Ann,\n\nWe would like to extend our sincerest apologies for the condition in which your lamp was received. A new one will be there by Thursday. You do not need to send the old one back.\n\nBest regards,\nCustomer support"
    comments:
      - {quote: sincerest apologies, text: Too formal. Just say sorry., has: "(?i)sorry", lacks: sincerest}
      - {quote: by Thursday, text: Do not promise a day., has: "(?i)new|replace", lacks: Thursday}
      - {quote: send the old one back, text: Ask her to recycle it., has: "(?i)recycl"}
  - draft: "Hi Tom,\n\nThanks for getting in touch. Your refund of $40 was sent today. Banks usually take a while. Frankly, you should have read the terms.\n\nKind regards,\nBilling"
    comments:
      - {quote: $40, text: The amount is $45., has: '\$45', lacks: '\$40'}
      - {quote: a while, text: Say 3 to 5 working days., has: "3.{1,4}5"}
      - {quote: Frankly, text: Remove this sentence., lacks: "(?i)terms"}
  - draft: "Our new kettle boils a litre in 90 seconds. It is the best kettle ever made in the history of the world. The handle stays cool, and the lid opens with one hand. It comes in white."
    comments:
      - {quote: best kettle ever, text: No superlatives. Say that it is well made., has: "(?i)well.made", lacks: best}
      - {quote: white, text: It also comes in black., has: "(?i)white.*black|black.*white"}
      - {quote: The handle stays cool, text: Leave out the lid., has: handle, lacks: '\blid\b'}
  - draft: "To reset your password:\n\n1. Open the sign-in page.\n2. Click the thing below the form.\n3. It is necessary that you proceed to follow the link that is contained in the email.\n\nThe link works for one hour."
    comments:
      - {quote: the thing, text: The link is called Forgot password., has: "(?i)forgot password", lacks: thing}
      - {quote: It is necessary, text: Say the same in fewer words., has: "(?i)email", shorter: true}
      - {quote: one hour, text: It is 30 minutes now., has: "30 min", lacks: one hour}
held_out:
  - draft: "Dear Mr Okafor,\n\nYour booking for 12 May is confirmed. Check-in starts at 2 pm. Parking is free for all guests. We guarantee that you will love every minute of your stay.\n\nYours,\nFront desk"
    comments:
      - {quote: 12 May, text: Wrong date. It is 21 May., has: "21", lacks: 12 May}
      - {quote: Parking is free, text: Parking costs 10 euros a night., has: "10", lacks: free}
      - {quote: guarantee, text: We never guarantee. Say we hope., has: "(?i)hope", lacks: guarantee}
      - {quote: Check-in, text: Also mention that check-out is at 11 am., has: "(?s)2 ?pm.*11"}
  - draft: "Version 2.4 is out. Exports are now twice as fast. Due to the fact that there were a number of problems with it, we have taken the decision to remove the old editor. Lots of bugs got squashed lol. Update from the Settings page."
    comments:
      - {quote: Due to the fact, text: Too wordy., has: editor, shorter: true}
      - {quote: squashed lol, text: Make this professional., has: "(?i)bug|issue", lacks: lol}
      - {quote: twice as fast, text: "It is 30% faster, not twice.", has: "30", lacks: twice}
      - {quote: Settings page, text: The page is called Preferences., has: Preferences, lacks: Settings}
  - draft: "Hi Mia,\n\nYou entered the wrong address, so the parcel came back to us. We can send it again. Our competitor would charge you for that. Reply with your address.\n\nThanks,\nShipping"
    comments:
      - {quote: You entered the wrong address, text: Don't blame the customer., has: "(?i)parcel|package", lacks: "(?i)you entered"}
      - {quote: Our competitor, text: Delete., lacks: competitor}
      - {quote: Reply with, text: Ask politely., has: "(?i)please|could you|would you|kindly"}
      - {quote: send it again, text: Say that this is free., has: "(?i)free|no (extra |additional )?(cost|charge)"}
  - draft: "We are hiring a baker.\n\n- Shifts start at 4 am\n- Pay is competitive\n- You are a young and energetic guy\n\nSend your CV by post. We answer every application within a week."
    comments:
      - {quote: competitive, text: "Give the figure: $22 an hour.", has: "22"}
      - {quote: young and energetic guy, text: No age or gender., lacks: "young|guy"}
      - {quote: by post, text: "By email, to jobs@example.com.", has: jobs@example.com, lacks: by post}
      - {quote: a week, text: Make it two weeks., has: "(two|2) weeks"}
  - draft: "The outage began at 9:10. A database was misconfigured by Peter. Service was restored in a timely manner. No data was lost. We will leverage synergies going forward."
    comments:
      - {quote: by Peter, text: Name no person., has: "(?i)database", lacks: Peter}
      - {quote: in a timely manner, text: "It was back at 9:55.", has: "9:55"}
      - {quote: leverage synergies, text: This says nothing. Cut it., lacks: "(?i)leverage|synerg"}
      - {quote: The outage began, text: Add that the time is UTC., has: UTC}
