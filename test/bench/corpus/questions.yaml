# Model-labelled: each question, with the heading of the one passage that answers it.
English:
  How much vacation do I get?: Annual allowance
  When do I need a doctor's note?: Sickness
  My father passed away. Can I stay home?: Bereavement
  Can I fly business class to Singapore?: Cabin class
  What is the nightly limit for a hotel in Paris?: Hotels
  The airline lost my suitcase: Lost luggage
  I threw away the receipt, can I still claim?: Missing receipts
  Who pays for a speeding ticket?: Fines
  On which day of the month are we paid?: Payday
  What do I get for bringing in a friend as a new hire?: Referral reward
  Does the company help pay for glasses?: Eye tests
  I feel burned out and want to talk to someone: Counselling
  Can I hire my brother?: Relatives
  How do I quit?: Notice period
  My bank wants evidence of my income for a mortgage: Proof of employment
  I typed my password wrong too many times: Lockout
  I pushed an API key to GitHub by mistake: Leaked secrets
  Somebody took my laptop on the train: Theft
  I poured coffee over my keyboard: Accidental damage
  May I bring my puppy to work?: Animals
  Can I work from Spain for a month?: Working abroad
  A vendor sent me an expensive bottle of wine: Gifts
  Am I allowed to freelance on the side?: Second jobs
  A reporter called me about the merger: Journalists
  Who approves an order of 15,000 euros?: Approval limits
  Can we ship a GPL library?: Open source
  I emailed a customer list to the wrong person: Breaches
  Can I put our code into ChatGPT?: Chatbots
  Where is the assembly point in a fire?: Fire alarm
  Will the company fund an MBA?: Degrees
  I disagree with my performance rating: Appeals
  A customer is swearing at me on the phone: Abusive callers
  What does SEV2 mean?: Severity levels
  Can we deploy over Christmas?: Release freeze
  How big a discount can I give on my own?: Discounts
  What happens when a customer does not pay the invoice?: Late payers
Chinese:
  早上忘记打卡了怎么办？: 补卡
  结婚可以休几天？: 婚假
  过年放假到什么时候？: 春节停产
  能在寝室里煮火锅吗？: 违禁电器
  舍友打呼噜，我想搬到别的屋: 调换房间
  回族员工在哪里吃饭？: 清真窗口
  饭卡丢了怎么补？: 饭卡挂失
  厂车堵在路上算迟到吗？: 班车晚点
  开叉车需要什么证？: 叉车资格
  烧电焊之前要办什么手续？: 动火作业
  同事被电到了怎么救？: 触电急救
  领导逼我干危险的活，可以不干吗？: 拒绝冒险
  夏天车间太热有补贴吗？: 高温津贴
  干活时手被机器压伤了，工资还发吗？: 工伤申报
  有了身孕还要上夜班吗？: 孕期调岗
  次品应该放在哪里？: 不合格品
  8D报告几天内要交？: 客户投诉
  卡尺多久校一次？: 量具校准
  积压很久没用的材料怎么处理？: 呆滞料
  设备突然坏了找谁？: 故障报修
  突然没电了炉子怎么办？: 停电应对
  用过的机油可以直接倒掉吗？: 危险废物
  公积金的缴存比例是多少？: 住房公积金
  女儿高考被录取了，厂里有奖励吗？: 子女助学
  公章可以拿到外面去用吗？: 印章外带
  发票开错了怎么办？: 红字冲销
  IPPC标识是什么要求？: 木质包装
  美元贬值造成损失怎么防范？: 汇率风险
  客户的急单能不能先做？: 插单
  定做的零件最少要买多少？: 最小起订量
  上班时想上厕所怎么办？: 离岗
  带新员工有没有报酬？: 师带徒
  怎样才能当上班长？: 班长竞聘
  我捡到一个钱包该交给谁？: 失物招领
  放暑假孩子没人带怎么办？: 暑期托管
  供应商交货晚了扣多少钱？: 延期罚款
Across languages:
  How much does a bed in the dormitory cost?: 住宿费用
  Where can I charge my electric scooter battery?: 电动车充电
  Acid splashed into my eyes: 洗眼器
  How high may cartons be stacked?: 堆放高度
  Over how many years are machines depreciated?: 固定资产折旧
  What is the reward for a granted patent?: 专利奖励
  What happens to workers who get into a fight?: 打架斗殴
  How many library books can I borrow?: 图书室
  健身房的费用可以报销吗？: Fitness
  试用期有多长？: Probation
  收到钓鱼邮件怎么办？: Phishing
  可以用U盘拷文件吗？: Removable drives
  每周可以在家办公几天？: Days at home
  股票期权分几年归属？: Share options
  合同适用哪个国家的法律？: Governing law
  销售提成是多少？: Commission
