# The handbook of a fictional company, written by a language model: document, heading, passage.
Time off:
  Annual allowance: Full-time staff have 26 days of paid holiday a year. Part-time staff have a share in proportion to their hours.
  Carrying days over: Up to five unused days move into the next year. They lapse at the end of March and are not paid out.
  Sickness: Tell your manager before ten on the first morning. From the fourth day of absence we need a medical certificate.
  Bereavement: Five paid days are granted after the death of a partner, parent, child or sibling, and one day for other funerals.
  Maternity: Mothers have 26 weeks on full pay, which may begin up to eleven weeks before the due date.
  Paternity: The second parent has six weeks on full pay, taken in at most two blocks within a year of the birth.
  Jury service: Staff summoned to court keep their salary for the whole trial. Hand the summons to the people team.
  Sabbatical: After seven years of service you may take three months away on half pay, with your post held open.
  Volunteering: Two paid days a year may be spent helping a registered charity of your choice.
  Moving house: One extra day is granted when you change your home address, at most once in two years.
Business travel:
  Booking: Book all journeys through the travel portal at least fourteen days ahead. Bookings made elsewhere are not refunded.
  Cabin class: Fly economy. Business class is allowed when a single leg lasts more than eight hours.
  Hotels: A room may cost 160 euros a night, or 230 in capital cities, breakfast included.
  Rail: Take the train wherever it arrives within four hours. First class needs a director's consent.
  Mileage: Driving your own vehicle on company business is refunded at 32 cents a kilometre, which covers fuel and wear.
  Daily allowance: Meals on the road are covered by a flat 45 euros a day. No receipts are needed for it.
  Visas: The office manager arranges entry permits and pays the consular fees. Allow six weeks.
  Lost luggage: Get a written report from the airline. You may then spend 200 euros on clothes and toiletries.
  Adding private days: You may extend a trip for leisure if the fare is no higher and you pay for the extra nights.
  Loyalty points: Air miles belong to the traveller, but must never decide which carrier is chosen.
Expenses:
  Deadline for claims: Submit a claim within sixty days of the purchase. Older claims need the finance director's signature.
  Missing receipts: Where proof of purchase is gone, sign a declaration giving the date, the seller and the amount. Three are accepted a year.
  Entertaining clients: Dinner with a customer may cost 70 euros a head. List every guest and their employer.
  Alcohol: Wine and beer are refunded only with a meal at which customers are present. Spirits never are.
  Corporate card: The card is for business purchases only. Reconcile the statement by the fifth of each month.
  Foreign currency: Amounts are converted at the central bank's rate on the day of purchase, unless a statement shows the real rate.
  Fines: Penalties for speeding or illegal parking are the driver's own, even during working hours.
  Tips: Gratuities of up to twelve percent are refunded where they are customary.
  Payment of claims: Approved claims are transferred every Thursday to the account that receives your salary.
  Cash advances: For a trip of more than a week you may draw 800 euros beforehand, to be settled on return.
Pay:
  Payday: Salaries arrive on the 25th, or on the last banking day before it.
  Salary review: Base pay is reviewed each April against market data. Increases take effect on the first of May.
  Annual bonus: The bonus pool depends on operating profit. It is shared out in February among those still employed.
  Overtime: Hours beyond forty a week earn one and a half times the usual rate, if they were agreed in advance.
  On-call pay: A week of carrying the pager earns 300 euros, and each night call earns two hours off.
  Payslips: Monthly statements of earnings and deductions are in the staff portal for seven years.
  Bank details: Change your account number in the staff portal by the 15th. We never accept such a change by email.
  Overpayment: Money paid in error is recovered over up to six months, after written notice.
  Share options: Options vest over four years, with nothing vesting in the first twelve months.
  Referral reward: Recommending a candidate who is hired and passes probation earns 1,500 euros.
Benefits:
  Pension: The company matches retirement contributions up to six percent of base salary.
  Medical cover: Private health insurance starts on your first day. Partners and children can be added for a monthly fee.
  Dental care: Two check-ups a year are free, and half the cost of fillings and crowns is covered.
  Eye tests: Those who work at screens get a yearly sight test and 120 euros towards spectacles.
  Fitness: Up to 35 euros a month is refunded for a gym, a swimming pool or a sports club.
  Counselling: A confidential helpline offers eight free sessions with a therapist for stress, anxiety or family trouble.
  Childcare: Nursery fees for children under school age are subsidised by 150 euros a month.
  Bicycle scheme: You can lease a bike through payroll and buy it for a small sum after three years.
  Life assurance: If an employee dies in service, the nominated person receives four times the annual salary.
  Staff discount: Employees buy our own products at thirty percent off, but may not resell them.
Hiring:
  Opening a vacancy: A new position needs a job description, a pay band and the budget holder's approval before it is advertised.
  Interview panels: Every candidate meets at least three people, who write their scores before they confer.
  Forbidden questions: Never ask an applicant about age, religion, pregnancy or plans for a family.
  References: Two former employers are contacted after a conditional offer, with the candidate's consent.
  Offers: Only the recruiter states a salary. A written offer stays open for seven days.
  Internal moves: After a year in your role you may apply for any advertised post without asking your manager first.
  Relatives: Nobody may recruit or supervise a spouse or a member of their own family.
  Interns: Student placements last three to six months and are always paid.
  Relocation: New hires who move more than 100 kilometres receive up to 5,000 euros for removal costs.
  Applicant records: The files of unsuccessful candidates are erased after six months.
Joining and leaving:
  First day: Come to reception at half past nine with your passport. Your buddy will show you around.
  Probation: The trial period is six months, with reviews after the second and the fifth.
  Notice period: To resign, write to your manager. Most staff then work two further months, and directors four.
  Returning equipment: On your last day hand your computer, phone and badge to the service desk.
  Exit interview: Leavers are invited to a voluntary talk with the people team, whose notes are made anonymous.
  Final pay: The last salary includes untaken holiday, less any loans still owed.
  Redundancy: Where a role is abolished, severance is three weeks of pay for each year of service.
  Competing afterwards: For six months after leaving, sales staff may not approach the customers whom they served.
  Proof of employment: A letter confirming your job and salary, for a landlord or a lender, is issued within two days.
  Coming back: Former staff who return within two years keep their earlier length of service.
Accounts and passwords:
  Password rules: Use a passphrase of at least fourteen characters that you use nowhere else. It does not expire.
  Lockout: Five wrong attempts lock an account for half an hour. The service desk can unlock it after a video call.
  Second factor: Signing in needs the authenticator app or a hardware key. Codes by text message are not offered.
  Phishing: Report a suspicious message with the shield button, and do not open its links or attachments.
  Shared logins: Credentials are personal. A team that needs a common login keeps it in the vault.
  Administrator rights: Elevated privileges are granted for four hours at a time, against a ticket.
  Access reviews: Each quarter, system owners confirm who still needs access. Unconfirmed access is withdrawn.
  Guest accounts: External collaborators get a login for ninety days, sponsored by an employee.
  Leaked secrets: A token that was committed to a repository counts as stolen. Revoke it first and clean the history later.
  Screen lock: Displays lock after five idle minutes. Lock yours whenever you walk away.
Devices:
  Laptop renewal: Computers are replaced every four years, or sooner if repair would cost more than half their value.
  Theft: Report a stolen device to the service desk within an hour, so that it can be wiped remotely. Then tell the police.
  Accidental damage: Spills and cracked screens are repaired at no charge. A loan machine is available meanwhile.
  Installing software: Take applications from the company catalogue. Anything else needs a security review.
  Personal phones: Your own mobile may receive work mail once it is enrolled in device management.
  Removable drives: USB sticks are blocked. Send large files through the transfer service.
  Updates: Security patches install themselves within three days. A restart can be postponed twice.
  Backups: The documents folder is copied every hour, and deleted files can be restored for ninety days.
  Public networks: In cafes, airports and hotels, switch on the VPN before doing anything else.
  Printing: Jobs wait in the queue for a day, until you hold your badge to any printer.
The office:
  Opening hours: The building is open from seven to nine on weekdays. Weekend entry must be arranged with security.
  Visitors: Register guests a day ahead. They wear a red lanyard and are accompanied at all times.
  Desks: No seat is assigned. Reserve one in the app and leave it clear in the evening.
  Meeting rooms: A reservation is released if nobody checks in within ten minutes.
  Car park: Forty spaces are allotted by a monthly draw. Four have chargers for electric vehicles.
  Animals: Quiet dogs are welcome on the ground floor on Fridays. Assistance animals may go anywhere.
  Kitchen: Label your food. The refrigerators are emptied every Friday at four.
  Parcels: Private deliveries may be sent to the post room, which keeps them for a week.
  Lost badge: Reception lends a day pass and cancels the old card. The second replacement in a year costs 15 euros.
  Smoking: Tobacco and vapes are allowed only in the shelter behind the bicycle racks.
Remote work:
  Days at home: Most roles may be done from home three days a week. Each team picks one common office day.
  Working abroad: You may work from another country for twenty days a year. Longer stays raise tax questions.
  Home furniture: A one-off grant of 500 euros pays for a chair, a desk or a monitor.
  Broadband: Fully remote staff get 30 euros a month towards their internet connection.
  Core hours: Be reachable between ten and three. The rest of the day is yours to arrange.
  Right to disconnect: Nobody is expected to answer messages in the evening or at weekends, unless on call.
  Coworking: Those living over an hour from an office may rent a shared workspace for 250 euros a month.
  Cameras: Video is encouraged in small meetings but never compulsory.
  Compressed weeks: With your manager's consent you may work full hours over four days.
  Recording calls: Announce a recording before it starts. Recordings are deleted after thirty days.
Conduct:
  Gifts: Presents from suppliers worth more than 50 euros must be declined or handed in for the raffle.
  Bribery: Never pay an official to speed up a permit or a customs check, however small the sum.
  Conflicts of interest: Declare any stake that you or your household hold in a customer, a supplier or a rival.
  Second jobs: Outside paid work needs written consent, and may not use company time or tools.
  Harassment: Unwanted remarks, touching or intimidation are grounds for dismissal. Any manager must pass a complaint on.
  Whistleblowing: Suspected fraud can be reported anonymously to an outside ombudsman. Retaliation is forbidden.
  Relationships: Colleagues who become a couple tell the people team only if one can influence the other's career.
  Social media: Make clear that your opinions are your own, and post nothing about unreleased products.
  Journalists: Refer every press enquiry to the communications team, without commenting.
  Dress: Wear what is comfortable, and match the customer's standard when you visit one.
Purchasing:
  Approval limits: Team leads approve orders to 2,000 euros, directors to 25,000, and the board above that.
  Quotations: Any purchase over 10,000 euros needs three competing written bids.
  New suppliers: Before a first order, finance verifies the vendor's registration, tax number and bank account.
  Purchase orders: An invoice that quotes no order number is sent back unpaid.
  Payment terms: We pay thirty days after a correct invoice, and small businesses after fourteen.
  Splitting orders: Dividing one purchase into several to stay under a limit is a disciplinary matter.
  Subscriptions: Recurring software charges are listed in a register and reviewed two months before they renew.
  Goods received: Check a delivery against its note and record any shortfall within two days.
  Emergencies: When production is at a standstill, buy what is needed and seek approval on the next working day.
  Sole source: Where only one firm can supply, write down why and have procurement countersign.
Contracts:
  Who may sign: Only directors and the company secretary can bind the company.
  Confidentiality agreements: Use our mutual template before sharing plans with outsiders. Unchanged, it needs no legal review.
  Liability caps: Our liability is limited to twelve months of fees. Unlimited liability needs the board.
  Governing law: Agreements are under Irish law, with disputes heard in Dublin.
  Automatic renewal: Strike out clauses that extend a term without notice, or record the last day for cancelling.
  Electronic signatures: Signing online is valid for everything except deeds and property leases.
  Inventions: What staff create in the course of their work belongs to the company. Hobby projects stay their own.
  Open source: Permissive licences may be used freely. Copyleft code needs the legal team's consent before it ships.
  Lawsuits: If you receive a claim or a subpoena, forward it to counsel that day and delete nothing.
  Archive: Signed originals are kept for ten years after the agreement ends.
Personal data:
  Breaches: If personal data reaches the wrong hands, tell the privacy officer at once. The regulator must hear within 72 hours.
  Access requests: Anyone may ask for a copy of what we hold on them. We answer within a month.
  Erasure: A customer who asks to be forgotten is removed from all systems, except invoices that the law makes us keep.
  Marketing consent: Newsletters go only to those who opted in, and each has a link to unsubscribe.
  Transfers overseas: Data leaves Europe only under standard contractual clauses.
  Test data: Production records may not be copied to development systems unless they are masked.
  Classification: Information is public, internal, confidential or restricted. Anything unmarked is internal.
  Shredding: Paper with names or figures on it goes into the locked grey bins.
  Surveillance cameras: Entrances are filmed, and the footage is overwritten after fourteen days.
  Chatbots: Do not paste customer details or source code into AI tools that the company has not approved.
Health and safety:
  Fire alarm: Leave by the nearest stairs, never the lift, and gather by the fountain across the road.
  First aid: Green boxes hang beside each kitchen, and the defibrillator is at reception.
  Accidents: Record every injury and near miss in the incident book on the same day.
  Posture: Anyone with back or wrist pain can ask for an ergonomic assessment and a standing desk.
  Lifting: Loads above twenty kilograms need two people or a trolley.
  Lone working: After hours, check in with the guard every sixty minutes.
  Severe weather: Under a red storm or snow warning the office closes and everyone stays at home on full pay.
  Protective clothing: Helmets, steel-capped boots and bright vests are compulsory in the warehouse.
  Chemical spills: Keep people away, open the windows and use the absorbent kit. Never wash it down a drain.
  Vaccination: A nurse offers free influenza jabs each October.
Growth:
  Learning budget: Everyone has 1,200 euros a year for courses, books and examinations.
  Conferences: You may attend one industry event a year, and any number at which you speak.
  Degrees: Half the tuition of a relevant master's is paid, and is owed back if you leave within two years.
  Language lessons: Weekly classes in German, Spanish and Mandarin are free.
  Mentoring: Each spring, volunteers are paired with a senior colleague from another department.
  Appraisals: Performance is discussed in June and December, with comments from three peers.
  Promotion: A committee meets twice a year to decide who already works at the next level.
  Improvement plans: Someone who falls short gets written goals and ninety days of support before any further step.
  Appeals: If you dispute your rating, write to your manager's manager within ten days.
  Professional bodies: One yearly membership fee of a chartered institute is refunded.
Customer support:
  Response times: Urgent tickets are answered within an hour, and others within a working day.
  Refunds: Buyers get their money back within thirty days of purchase, with no reason needed.
  Warranty: Hardware is guaranteed against defects for two years. Batteries are covered for one.
  Escalation: A case open for five days, or reopened twice, goes to the duty manager.
  Abusive callers: After one warning you may hang up on anyone who shouts or insults you.
  Verifying identity: Before discussing an account, send a code to the address on file and have it read back.
  Goodwill credit: An agent may give a voucher of up to 40 euros without asking anyone.
  Damaged in transit: Ask for a photograph of the box and send a replacement at once. The broken item need not come back.
  Service credits: When monthly uptime falls below 99.9 percent, a tenth of the fee is credited.
  Feature requests: Log ideas on the product board, and never promise a date.
Engineering:
  Code review: Every change needs one approving colleague, and two if it touches payments.
  Release freeze: Nothing is deployed between 20 December and 3 January, except urgent fixes.
  Rolling back: If errors rise after a release, restore the previous version first and investigate afterwards.
  Severity levels: SEV1 means that customers cannot use the product. SEV2 means that a main feature is degraded.
  Postmortems: Within five days of an outage the team writes up its causes, without blaming anyone.
  Schema changes: Database migrations must work with both the old and the new code.
  Feature flags: Unfinished work ships switched off, and a flag is removed a month after full rollout.
  Flaky tests: A test that fails at random is quarantined that day, and its owner has a week to repair it.
  Cloud costs: Resources without an owner tag are shut down after seven days.
  Deprecation: A public endpoint is retired only after twelve months of notice.
Sales:
  Discounts: Account executives may take ten percent off the list price. More needs the sales director.
  Commission: Eight percent of first-year revenue is paid once the customer's money has arrived.
  Territories: An account belongs to the region of its head office.
  Trials: Prospects may evaluate the product free for 21 days, extended once on request.
  Credit checks: Orders above 20,000 euros on account need a report on the buyer's solvency.
  Late payers: Reminders go out after 7 and 21 days. After 45 the service is suspended.
  Resellers: A partner who registers a deal first is protected for ninety days.
  Sanctions: Screen every new customer against embargo lists before quoting.
  Forecasts: Update the stage and close date of each opportunity by Monday noon.
  Customer logos: A client's name appears in our advertising only with written permission.
