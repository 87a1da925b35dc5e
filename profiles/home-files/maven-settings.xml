<!-- Written by runcage at each start. Remove this line to keep your changes. -->
<settings>
  <profiles>
    <!-- What was downloaded outside the cage. A local repository keeps no checksum for what was installed into it. -->
    <profile>
      <id>runcage</id>
      <activation>
        <property><name>env.RUNCAGE_MAVEN_REPOSITORY</name></property>
      </activation>
      <repositories>
        <repository>
          <id>outside-the-cage</id>
          <url>${env.RUNCAGE_MAVEN_REPOSITORY}</url>
          <releases><updatePolicy>always</updatePolicy><checksumPolicy>ignore</checksumPolicy></releases>
          <snapshots><updatePolicy>always</updatePolicy><checksumPolicy>ignore</checksumPolicy></snapshots>
        </repository>
      </repositories>
      <pluginRepositories>
        <pluginRepository>
          <id>outside-the-cage</id>
          <url>${env.RUNCAGE_MAVEN_REPOSITORY}</url>
          <releases><updatePolicy>always</updatePolicy><checksumPolicy>ignore</checksumPolicy></releases>
          <snapshots><updatePolicy>always</updatePolicy><checksumPolicy>ignore</checksumPolicy></snapshots>
        </pluginRepository>
      </pluginRepositories>
    </profile>
  </profiles>
</settings>
